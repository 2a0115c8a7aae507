import pytest
from conftest import ROOT

import sgnutils
from sgnutils.cli import main
from sgnutils.training import grade

STARTER = ROOT / "docs/assignment.py"
SOLUTION = ROOT / "tests/assignment_solution.py"


def graded(file):
    with pytest.raises(SystemExit) as stop:
        main(["grade", str(file)])
    return stop.value.code


@pytest.mark.parametrize("file", [STARTER, SOLUTION], ids=["starter", "solution"])
def test_a_submission_trains_and_an_agent_that_knows_nothing_fails(file, patch, capsys):
    short = grade.START.replace(total_steps=20_480, validation_episodes=20)
    patch(grade, "START", short)
    patch(grade, "EPISODES", 20)
    assert graded(file) == 1
    assert "FAIL" in capsys.readouterr().out


def test_a_good_agent_passes(patch, capsys):
    patch(grade, "train", lambda *_: sgnutils.load_agent("hindsight-quick"))
    patch(grade, "EPISODES", 20)
    assert graded(STARTER) == 0
    assert "PASS" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("CHANGES = {'location_weight': 1, 'total_steps': 9}", "location_weight, total_steps"),
        ("CHANGES = {'object_count': (1, 1)}", "change object_count"),
        ("CHANGES = {'rollout_steps': 512}", "a tenth of the budget"),
        ("CHANGES = {'memroy': 'lstm'}", "memory"),
        ("changes = {}", "must define CHANGES"),
        ("raise SystemExit", "does not run: SystemExit"),
        ("import sys; CHANGES = {'extra_loss': lambda *_: sys.exit()}", "called exit"),
        ("CHANGES = {", "does not run: SyntaxError"),
        (None, "does not run: FileNotFoundError"),
    ],
)
def test_a_submission_that_breaks_a_rule_is_told_which(tmp_path, text, cause):
    if text:
        (tmp_path / "mine.py").write_text(text)
    assert cause in graded(tmp_path / "mine.py")
