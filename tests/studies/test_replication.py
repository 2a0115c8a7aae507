import pandas as pd
from conftest import weights

import sgnutils
from benchmarks.jobs.replication import as_shipped, evaluate_baseline
from sgnutils.studies import replication
from sgnutils.studies.replication import BASELINES, recorded_runs, shipped_run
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


def test_the_comparison_has_no_empty_cell():
    printed = replication.comparison(replication.results(recorded_runs())).printed
    assert printed.shape[1] == 6 and (printed != "").all(axis=None)


def test_the_headline_is_of_the_papers_own_hard_rooms():
    modes = {"Hard-sparse": 90, "Hard-dense, no margin": 80, "Hard-sparse, no margin": 70}
    results = pd.DataFrame(
        {"Mode": mode, "Instructions": kind, "Agent": agent, "Success": rate + extra}
        for agent in ("hindsight", "object-centric")
        for mode, rate in modes.items()
        for kind, extra in (("plain", 5), ("superlative", 0))
    )
    runs = [shipped_run(name) for name in ("hindsight-hard-dense", "objects-hard-sparse")]
    assert replication.headline(results, runs).dropna(axis=1).values.tolist() == [
        ["hindsight", 80, 85, "yes"],
        ["object-centric, sparse reward", 70, 75, "no"],
    ]


def test_half_precision_is_what_gets_shipped_and_scored(tiny, tmp_path):
    agent = sgnutils.train(tiny, tmp_path, progress=False)
    assert as_shipped("quick", agent) is agent
    shipped, weight = as_shipped("paper-224", agent), agent.policy.dense.weight
    assert shipped.policy.dense.weight.equal(weight.half().float())
    assert weights(shipped.folder / "best.pt").element_size() == 2
    assert weights(tmp_path / "best.pt").element_size() == 4


def test_every_recorded_run_has_the_settings_of_its_preset():
    for run in recorded_runs():
        assert run.settings == replication.EXPERIMENTS[run.name].replace(
            seed=run.settings.seed, device=run.settings.device
        )
