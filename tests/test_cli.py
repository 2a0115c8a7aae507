import pandas as pd
import pytest
from PIL import Image

import sgnutils
from sgnutils.cli import main


def test_train_then_evaluate(tmp_path, room, capsys):
    run, rooms, rows = (str(tmp_path / name) for name in ("run", "rooms.jsonl", "rows.csv"))
    flags = (
        "--total-steps 32 --num-envs 4 --rollout-steps 8 --minibatches 1 --max-steps 3 --no-film"
    )
    main(["train", "quick", "--out", run, *flags.split(), "--validation-episodes", "4"])
    assert not sgnutils.load_agent(run).settings.film
    assert Image.open(f"{run}/episode.gif").n_frames == 4
    assert Image.open(f"{run}/curve.png").width > 1000

    sgnutils.save_episodes([room], rooms)
    main(["evaluate", run, "--episodes", rooms, "--out", rows])
    assert capsys.readouterr().out.splitlines()[-1].split()[:3] == ["superlative", "1", "0.000"]
    assert pd.read_csv(rows)[["outcome", "steps", "version"]].values.tolist() == [["timeout", 3, 1]]
    with pytest.raises(SystemExit, match="exists already"):
        main(["evaluate", run, "--episodes", rooms, "--out", rows])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train quik", "did you mean 'quick'"),
        ("train", "name a preset"),
        ("train quick --device abacus", "device 'abacus'"),
        ("evaluate nobody", "nobody is not a checkpoint"),
        ("evaluate easy-dense --episodes nowhere.jsonl", "nowhere.jsonl is neither"),
    ],
)
def test_mistakes_get_one_message(command, cause):
    with pytest.raises(SystemExit, match=cause):
        main(command.split())
