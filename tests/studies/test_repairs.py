import pandas as pd
import pytest

import sgnutils
from benchmarks.jobs.ablations import count_successes
from sgnutils.files import DATA
from sgnutils.rl.reuse import differences
from sgnutils.studies import learning_order, repairs
from sgnutils.studies.ablations import read_counts
from sgnutils.studies.records import seed_folders
from sgnutils.task.episodes import as_episode
from sgnutils.training.agent import recorded_settings
from sgnutils.training.evaluate import save_results
from sgnutils.training.room_agent import RoomAgent
from sgnutils.training.room_task import RoomTask

RECORDS = repairs.FOLDERS | {learning_order.CPU_VERSION: "ablations/learning-order"}


@pytest.fixture
def walker():
    agent = RoomAgent(sgnutils.preset("paper-easy-dense"))
    agent.policy.actor.bias.data[2] = 100  # straight on
    return agent


def test_every_record_has_its_settings_and_the_whole_test_set():
    wanted = {DATA / folder: settings for settings, folder in RECORDS.items()}
    for study in ("repairs", "learning-order"):
        assert (folders := seed_folders(DATA / "ablations" / study))
        for folder in folders:
            saved = recorded_settings(folder / "run.json")
            assert set(differences(saved, wanted[folder.parent])) <= {"seed"}
            assert read_counts(folder).groupby("kind").episodes.sum().tolist() == [1000, 1000]


def test_a_single_repair_changes_one_thing():
    assert len(set(repairs.FOLDERS.values())) == len(repairs.FOLDERS)
    changes = [differences(settings, repairs.FAILING) for settings in repairs.REPAIRS.values()]
    assert changes[1:5] == [
        {"train_episodes": 0},
        {"exposure": "group"},
        {"step_length": 0.5, "max_steps": 40},
        {"entropy_weight": 0.05},
    ]
    assert all(19 < metres * limit < 21 for metres, limit in repairs.STEP_LIMITS.items())


def test_means_count_episodes_and_not_sentences(walker, room, tmp_path):
    episodes = [as_episode(room | {"instruction": f"go to the {c} box"}) for c in ("blue", "red")]
    rows = sgnutils.evaluate(walker, played := [episodes[0]] * 3 + episodes[1:])
    folder = tmp_path / repairs.FOLDERS[repairs.FAILING] / "seed-0"
    save_results(count_successes(walker, played), folder / "counts.csv")
    (folder / "run.json").write_text("{}")
    curve = {"steps": [1, 2], "cpu_seconds": 1, "validation_success": 0, "entropy": [0.9, 0.2]}
    pd.DataFrame(curve).to_csv(folder / "curve.csv")
    (means,) = repairs.recorded_seeds(repairs.FAILING, tmp_path).values.tolist()
    assert means == pytest.approx([75, rows.steps.mean(), rows.nav_error.mean(), 0.2], abs=1e-3)


def test_validation_tells_a_colour_alone_from_a_shape_alone(walker, room):
    room["objects"][0]["shape"] = "ball"  # the red one; straight ahead stands the blue box
    phrases = "blue object", "red object", "box", "red ball", "shortest object"
    episodes = [room | {"instruction": f"go to the {phrase}"} for phrase in phrases]
    settings, task = walker.settings.replace(validation=episodes), RoomTask()
    task.make_envs(settings, 1)
    scores = task.validate(walker.policy, settings)
    assert (scores["validation_color_alone"], scores["validation_shape_alone"]) == (0.5, 1)
