import json

import pytest

import sgnutils
from sgnutils.cli import main
from sgnutils.training.settings_files import load_settings

QUICK = sgnutils.preset("quick")
CLEAN = 'memory = "lstm"\nfilm = false\nchannels = [8, 8, 16]\nlearning_rate = 1e-3\n'
SAVED_AS = {
    "TOML": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "comments and blank lines": "# mine\n\n" + CLEAN.replace("\n", "  # why\n \n"),
    "capitals": CLEAN.upper(),
    "bare": CLEAN.replace('"', "").replace(" = ", "=").replace("_", "-"),
}


def load(tmp_path, content):
    (tmp_path / "s.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_settings(tmp_path / "s.toml", QUICK)


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it(tmp_path, content):
    expected = QUICK.replace(memory="lstm", film=False, channels=(8, 8, 16), learning_rate=0.001)
    assert load(tmp_path, content) == expected


def test_an_empty_file_does_not_pass_for_the_preset(tmp_path):
    with pytest.raises(ValueError, match="holds no settings"):
        load(tmp_path, "# to do\n")


def test_a_path_stays_as_typed(tmp_path):
    settings = load(tmp_path, 'language = Vectors\nword_vectors = "C:\\new\\GloVe 6B.txt"')
    assert settings.word_vectors == "C:\\new\\GloVe 6B.txt"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gama = 0.9", "unknown setting 'gama': did you mean 'gamma'"),
        ("gamma = nan", "gamma must be a number from 0 to 1"),
        ("gamma = 0,9", "gamma must be a number"),
        ("gamma =", "gamma must be a number"),
        ("gamma: 0.9", "write name = value"),
        ("Film = true", "line 2 has set film already"),
        ("minibatches = 1000", r"minibatches \(1000\) cannot exceed"),
        ("obs_width = 100000", "obs_width must be a whole number from 8 to 1024"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, line, cause):
    with pytest.raises(ValueError, match=f"s.toml, line 5: {cause}"):
        load(tmp_path, CLEAN + line)


def test_a_run_is_repeated_from_its_record_and_flags_come_last(tmp_path, tiny):
    sgnutils.train(tiny, tmp_path / "first", progress=False)
    record = str(tmp_path / "first/run.json")
    main(["train", "hard-dense", "--settings", record, "--seed", "4", "--out", str(tmp_path)])
    expected = json.loads(json.dumps(tiny.replace(seed=4).to_dict()))
    assert json.loads((tmp_path / "run.json").read_text())["settings"] == expected
