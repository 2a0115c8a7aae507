import pandas as pd

import sgnutils
from sgnutils.studies import replication
from sgnutils.studies.replication import BASELINES, evaluate_baseline, recorded_runs
from sgnutils.task.episodes import Episode
from sgnutils.task.settings import task_settings


def test_baselines_in_a_known_room(room):
    # The blue box is the taller and the nearer.
    episodes = [
        Episode.from_dict(room | {"instruction": f"go to the {c} box"}) for c in ("blue", "red")
    ]

    def outcomes(name, episodes):
        return evaluate_baseline(BASELINES[name], episodes, task_settings()).outcome

    assert outcomes("expert", episodes).tolist() == ["success", "success"]
    assert outcomes("nearest-object", episodes).tolist() == ["success", "wrong_object"]
    assert 0.35 < (outcomes("random-object", episodes[:1] * 100) == "success").mean() < 0.65
    assert (outcomes("random-actions", sgnutils.generate_episodes("easy", 20)) == "timeout").any()


def test_a_short_run_gives_way_only_where_its_recipe_has_a_full_one():
    short, full = "paper's method, 3M steps", "paper's method"
    rows = [("Hard-dense", short, 40), ("Hard-dense", full, 50), ("Easy-sparse", short, 55)]
    results = pd.DataFrame(rows, columns=["Mode", "Agent", "Success"])
    assert replication._outlasted(results).tolist() == [True, False, False]


def test_the_headline_is_of_the_papers_own_hard_rooms():
    modes = {"Hard-dense": 90, "Hard-dense, no margin": 80, "Hard-sparse, no margin": 70}
    results = pd.DataFrame(
        {"Mode": mode, "Instructions": kind, "Agent": "object-centric", "Success": rate + extra}
        for mode, rate in modes.items()
        for kind, extra in (("plain", 5), ("superlative", 0))
    )
    assert replication.headline(results).values.tolist() == [
        ["object-centric", 80, 85],
        ["object-centric, sparse reward", 70, 75],
    ]


def test_every_recorded_run_has_the_settings_of_its_preset():
    for run in recorded_runs():
        assert run.settings == replication.EXPERIMENTS[run.name].replace(
            seed=run.settings.seed, device="cpu"
        )
