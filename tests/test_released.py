"""What release 0.1.0 promised: its names, its flags, its stored files and its notebooks."""

import importlib
import json
import pkgutil
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import torch
from nbclient import NotebookClient
from released import make
from sgnutils.analysis.replay_files import load_replays

import sgnutils
from sgnutils._moved import NEW_PATHS
from sgnutils.analysis.evaluation import load_results
from sgnutils.training.checkpoints import load_checkpoint
from sgnutils.training.sweep import cache_folder

STORED = Path(make.__file__).parent
LINES = [json.loads(line) for line in (STORED / "interface.jsonl").read_text().splitlines()]
each_recipe = pytest.mark.parametrize("name", ["quick", "paper-easy-dense"])
pytestmark = pytest.mark.filterwarnings("ignore:.*other code")


def pinned(part):
    return {name: value for kind, name, value in LINES if kind == part}


def test_every_name_takes_its_old_arguments_with_their_old_defaults():
    for path, old in pinned("names").items():
        thing = pkgutil.resolve_name(path)
        if old is None:
            continue
        new = make.parameters(thing)
        positional = [p for p in old if p[1].startswith("POSITIONAL")]
        assert new[: len(positional)] == positional, path
        assert all(p in new for p in old), path
        added = [p for p in new if p not in old]
        assert all(default or kind.startswith("VAR") for _, kind, default in added), path


def test_an_old_import_path_is_the_same_module():
    for old, new in NEW_PATHS.items():
        assert importlib.import_module(old) is importlib.import_module(new)
    vars(sgnutils.training).pop("ppo")  # as before anything has imported it by that path
    assert sgnutils.training.ppo is sgnutils.rl.ppo


def test_flags_and_presets_stay():
    for command, flags in pinned("flags").items():
        assert set(flags) <= set(make.flags()[command])
    for name, old in pinned("presets").items():
        new = json.loads(json.dumps(sgnutils.preset(name).to_dict()))
        assert {key: new[key] for key in old} == old


def weights(folder):
    return torch.cat([w.flatten() for w in load_checkpoint(folder / "last.pt")["policy"].values()])


@each_recipe
@pytest.mark.parametrize("resumed", [False, True])
def test_a_run_ends_at_the_released_weights(name, resumed, tmp_path):
    settings, half = sgnutils.preset(name, **make.SMALL), STORED / f"half-{name}"
    if resumed:
        shutil.copytree(half, tmp_path, dirs_exist_ok=True)
    sgnutils.train(settings, tmp_path, progress=False)
    assert pd.read_csv(tmp_path / "curve.csv").steps.tolist() == [128, 256, 384]
    released = weights(cache_folder(settings, STORED / "cache"))
    # Another processor rounds otherwise, so the error is set against what training moved.
    assert (weights(tmp_path) - released).norm() < 0.01 * (weights(half) - released).norm()


def test_a_released_cache_is_found_and_not_retrained(tmp_path):
    cache, cell = shutil.copytree(STORED / "cache", tmp_path / "cache"), {"__name__": "__main__"}
    exec(make.OWN_PART, cell)
    before = {file: file.read_bytes() for file in cache.glob("*/last.pt")}
    base, change = sgnutils.preset("quick", **make.SMALL), {"own": {"fusion": cell["Halved"]}}
    table, _ = sgnutils.ablate(base, change, [0], cache=cache, progress=False)
    assert table.steps.tolist() == [384, 384]
    assert {file: file.read_bytes() for file in cache.glob("*/last.pt")} == before


def test_episodes_replays_and_results_open_whole():
    episodes = sgnutils.load_episodes(STORED / "episodes.jsonl")
    assert episodes == sgnutils.generate_episodes("hard", 3)
    (replay,), rows = load_replays(STORED / "replay.jsonl"), load_results(STORED / "results.csv")
    assert (replay.episode, replay.outcome) == (episodes[0], rows.outcome[0])
    assert len(replay.actions) == rows.steps[0]
    pd.testing.assert_frame_equal(rows, sgnutils.evaluate("hard-dense", episodes), atol=1e-3)


@pytest.mark.parametrize("numbers", ["0[0-5]", "0[6-8]"])
def test_the_released_notebooks_still_run(numbers, tmp_path):
    """Several share a kernel, which is slow to start. Its names are cleared between them."""
    sources = []
    for path in sorted(STORED.glob(f"notebooks/{numbers}_*")):
        sources += json.loads(path.read_text().replace("SMALL = False", "SMALL = True"))
        sources.append("import torch; torch.set_grad_enabled(True)\n%reset -f")
    assert sources
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    (place := tmp_path / "notebooks").mkdir()
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": place}}).execute()
