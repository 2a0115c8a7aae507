from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sgnutils
from sgnutils.display.rooms import first_masks
from sgnutils.studies import paper_figures, paper_tables
from sgnutils.studies.replication import recorded_runs, shipped_run
from sgnutils.studies.toys import recorded_toys


def own(preset, name, steps=10, won=(True, False)):
    """A user's run with two test episodes of each kind."""
    rows = {"kind": ["superlative"] * 2 + ["plain"] * 2, "success": [*won, True, True]}
    rows = pd.DataFrame(rows | {"steps": steps, "nav_error": [1.0, 2.0, 3.0, 4.0]})
    return replace(shipped_run(preset), name=name, rows=rows, recorded=False)


def test_the_tables_have_the_papers_rows_and_columns():
    first = paper_tables.table1(recorded_toys()).printed
    assert list(first) == ["Dataset", "Image Dimension", "Accuracy", "Convergence"]
    assert first.iloc[:, :2].values.tolist() == [["Lines", "(24 × 24)"], ["Shapes", "(224 × 224)"]]
    second = paper_tables.table2(paper_tables.full_size_runs(recorded_runs())).printed
    assert list(second) == ["Steps", "Nav Error", "Success Rate"]
    modes, kinds = ["Easy-dense", "Hard-dense", "Easy-sparse"], ["Superlative", "Non-Superlative"]
    assert list(second.index) == [(mode, kind) for mode in modes for kind in kinds]
    assert (second != "").all(axis=None)


def test_own_runs_fill_table_2_and_its_caption_says_which():
    table = paper_tables.table2(
        [
            own("easy-dense", "mine"),
            own("easy-dense", "other", steps=99),
            own("easy-dense", "mine", steps=15, won=(False, False)),
            own("hard-dense", "kind rooms"),
        ]
    )
    assert table.printed.loc["Easy-dense"].values.tolist() == [
        ["12.50", "1.50", "25.0"],
        ["12.50", "3.50", "100.0"],
    ]
    assert (table.printed.loc["Easy-sparse"] == "").all(axis=None)
    assert table.caption.endswith(
        "Easy-dense is the mean of 2 seeds of mine. Hard-dense is one seed of kind rooms, with "
        "margins, which make it easier. Easy-sparse has no run."
    )


def test_hard_rooms_with_no_margin_come_first():
    runs = [own("hard-dense", "with"), own("objects-hard-dense", "without")]
    assert paper_tables.runs_by_mode(runs) == {"Hard-dense": runs[1:]}


@pytest.mark.parametrize("rooms", ["easy", "hard-margin0"])
def test_figure_2_hides_nothing_of_its_target(rooms):
    room = paper_figures.example_room(rooms)
    whole, alone = first_masks(
        [room, replace(room, objects=(room.objects[room.target],), target=0)]
    )
    assert (whole == room.target).sum() == (alone == 0).sum() > 50
    assert not (alone[:, [0, -1]] == 0).any()


def test_figure_3_shows_what_the_agent_computes():
    agent, room = sgnutils.load_agent("paper-224"), paper_figures.example_room("easy")
    seen = paper_figures.first_step(agent, room)
    assert seen["maps"].shape == (64, 12, 12)
    assert np.allclose(seen["gated"], seen["maps"] * seen["gates"][:, None, None])
    observation, _ = agent.make_env().reset(options={"episode": room})
    agent.act(observation)
    assert np.allclose(seen["actions"], agent.probabilities[0], atol=1e-5)
    with pytest.raises(ValueError, match="not the paper's network"):
        paper_figures.figure3(sgnutils.load_agent("hindsight-quick"))
