"""What a cell can replace, with no edit to the library."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from conftest import learner_for
from torch import nn

import sgnutils
from sgnutils import rl
from sgnutils.files import DATA
from sgnutils.models.paper import PaperNetwork
from sgnutils.studies import replication
from sgnutils.studies.twins import probe_results
from sgnutils.task.envs import SGNVectorEnv
from sgnutils.task.expert import plan
from sgnutils.task.generator import generate_episode
from sgnutils.training import splits
from sgnutils.training.records import load_runs
from sgnutils.training.room_agent import RoomAgent
from sgnutils.training.supervised import Labeler


@pytest.fixture(autouse=True)
def few_test_episodes(patch):
    frozen = splits.load_test_sets
    patch(splits, "load_test_sets", lambda name: frozen(name)[::200])
    patch(splits, "_COUNT", 20)


@pytest.fixture
def paper():
    sizes = dict(obs_width=24, obs_height=18, num_envs=4, minibatches=1, rollout_steps=8)
    steps = dict(total_steps=64, max_steps=6, step_length=2, validation_episodes=10)
    return sgnutils.preset("paper-easy-dense", device="cpu", **sizes, **steps)


def most_central(thing, start):
    return -abs(thing.z - 4.5)


class Bag(nn.Embedding):
    def __init__(self, settings):
        super().__init__(len(settings.vocabulary), settings.sentence_size)

    def forward(self, tokens):
        return super().forward(tokens).mean(dim=1)


class GuessTheClock(rl.ExtraLoss):
    def __init__(self, model, envs, settings):
        super().__init__()
        self.head, self.world = nn.Linear(model.state_size, 1), envs.unwrapped.world

    def notes(self):
        return {"clock": self.world.steps / 6}

    def forward(self, outputs, batch):
        return {"clock_loss": (self.head(outputs.state)[..., 0] - batch["clock"]).square().mean()}


@pytest.mark.parametrize(
    "change",
    [
        {"architecture": PaperNetwork},
        {"language": Bag},
        {"memory": nn.RNNCell},
        {"superlatives": ("tallest", most_central)},
    ],
    ids=lambda change: min(change),
)
def test_a_network_part_trains_loads_and_is_reported_without_its_code(paper, change, tmp_path):
    agent = sgnutils.train(paper.replace(**change), tmp_path, progress=False)
    assert pd.read_csv(tmp_path / "curve.csv").kl.tolist() == pytest.approx([0], abs=1e-7)
    episodes = splits.test(agent.settings)
    rows = sgnutils.evaluate(agent, episodes)
    runs = load_runs(tmp_path)
    table = replication.results(runs)
    (steps,) = table.Steps[(table.Agent == runs[0].name) & (table.Instructions == "plain")]
    assert steps == pytest.approx(rows.steps[rows.kind == "plain"].mean(), abs=0.01)
    shipped = load_runs(DATA / "runs/easy-dense/seed-0")
    assert set(probe_results(shipped + runs * ("superlatives" not in change)).run) == {
        shipped[0].name
    }
    again = sgnutils.evaluate(sgnutils.load_agent(tmp_path, **change), episodes)
    pd.testing.assert_frame_equal(again, rows)


def test_loading_with_other_code_than_was_trained_is_refused(paper, tmp_path):
    def leftmost(thing, start):
        return -thing.z

    own = paper.replace(superlatives=(most_central, leftmost), memory=nn.RNNCell)
    sgnutils.train(own, tmp_path, progress=False)
    with pytest.raises(ValueError, match="needs superlatives=..most_central"):
        sgnutils.load_agent(tmp_path, superlatives=(leftmost, most_central))
    with pytest.raises(ValueError, match="trained with memory=.*RNNCell"):
        sgnutils.load_agent(tmp_path, memory=lambda *sizes: nn.RNNCell(*sizes, nonlinearity="relu"))


def test_an_own_optimiser_and_a_loss_with_weights_are_used(paper):
    learner = learner_for(paper.replace(optimizer=torch.optim.SGD, extra_loss=GuessTheClock))
    before = learner.extra.own.loss.head.weight.clone()
    assert all(log["clock_loss"] > 0 for log in learner.stage())
    assert type(learner.optimizer) is torch.optim.SGD
    assert not torch.equal(learner.state_dict()["auxiliary"]["own.loss.head.weight"], before)


def test_a_new_word_reaches_the_generator_parser_labels_and_tables(tiny, room):
    settings = tiny.replace(superlatives=("tallest", most_central))
    validation = splits.validation(settings.replace(validation_episodes=80))
    central = [e for e in validation if e.instruction.superlative == "most_central"]
    assert {e.instruction.superlative for e in validation} == {"tallest", "most_central", None}
    for e in central:
        fitting = [t for t in e.objects if e.instruction.describes(t.color, t.shape)]
        assert e.objects[e.target] == min(fitting, key=lambda thing: abs(thing.z - 4.5))
    sentence = sgnutils.parse("Walk to the most central cube!", settings=settings)
    assert str(sentence) == "go to the most central box"
    assert sentence.tokens(settings.vocabulary) == [1, 2, 3, 19, 15, 0]

    envs = SGNVectorEnv(1, superlatives=settings.superlatives)
    envs.reset(options={"episode": room | {"instruction": str(sentence)}})
    ratings = Labeler(envs, 20)()["measures"][0, :, 2]
    assert ratings[[5, 9]] == pytest.approx([-1, 1])  # the red box, and the more central blue one
    rows = sgnutils.evaluate(RoomAgent(settings), validation)
    assert sgnutils.summarize(rows, by="word").episodes["most_central"] == len(central)
    with pytest.raises(ValueError, match="needs most_central"):
        sgnutils.evaluate("easy-dense", central)


def one_cone(rng):
    cone = {"shape": "cone", "color": "red", "height": 1, "x": 5, "z": rng.uniform(3, 7)}
    return {"instruction": "cone", "agent": {"x": 1, "z": 5, "heading": 0}, "objects": [cone]}


def test_own_episodes_come_as_a_function_a_list_or_a_file(paper, tmp_path):
    listed = sgnutils.generate_episodes("medium", 20)
    sgnutils.save_episodes(listed, tmp_path / "rooms.jsonl")
    assert (own := paper.replace(episodes=listed)) == paper.replace(
        episodes=tmp_path / "rooms.jsonl"
    )
    assert splits.validation(own) == [listed[9], listed[19]]
    assert set(splits.training(own)) == set(listed) - {listed[9], listed[19]}
    assert splits.validation(own.replace(validation=listed[:3])) == listed[:3]
    assert len(splits.training(own.replace(validation=listed[:3]))) == 20
    drawn = paper.replace(episodes=one_cone)
    assert {len(e.objects) for e in splits.validation(drawn) + splits.test(drawn)} == {1}
    with pytest.raises(ValueError, match="pass validation="):
        sgnutils.train(paper, tmp_path / "run", episodes=listed[:3])


def test_validation_rooms_follow_the_settings(paper):
    hard = paper.replace(difficulty="hard")
    assert (
        splits.validation(hard.replace(margin=0))
        == sgnutils.load_episodes("hard-margin0-validation")[:10]
    )
    rooms = splits.validation(hard.replace(object_count=(7, 7), free_widths=True))
    assert {len(e.objects) for e in rooms} == {7} and all(e.objects[0].width for e in rooms)


def test_train_learns_to_walk_to_one_object(paper, tmp_path):
    settings = paper.replace(
        num_envs=32, minibatches=2, total_steps=25_000, max_steps=10, step_length=1,
        learning_rate=3e-3, channels=(8, 16, 16), dense_size=32, memory_size=32, greedy=True,
        checkpoint_steps=12_500, validation_episodes=100,
    )  # fmt: skip
    agent = sgnutils.train(settings, tmp_path, episodes=one_cone, progress=False)
    # Walking straight on passes within 0.75 m of the cone in 1.5 of its 4 m of places.
    assert sgnutils.evaluate(agent, splits.test(agent.settings)).success.mean() > 0.85


def test_ablate_takes_own_rooms_words_and_losses(paper, tmp_path):
    changes = {
        "rooms": {"episodes": lambda rng: generate_episode("medium", rng)},
        "word": {"superlatives": (most_central,)},
        "loss": {"extra_loss": GuessTheClock},
    }
    test = sgnutils.generate_episodes("easy", 4, kind="plain")
    options = dict(cache=tmp_path, workers=1, progress=False, test=test, tensorboard=True)
    table, _ = sgnutils.ablate(paper, changes, [0, 1], **options)
    assert table.test_episodes.tolist() == [4] * 8 and table.superlative.isna().all()
    assert len(list(tmp_path.glob("tensorboard/*/events*"))) == 8
    names = pd.Series(
        run.name.partition("-dense")[2].strip().partition("=")[0] for run in load_runs(tmp_path)
    )
    assert names.value_counts().to_dict() == dict.fromkeys(
        ["", "episodes", "superlatives", "extra_loss"], 2
    )


def test_a_reward_sees_the_instruction_the_pose_and_the_step_count(room):
    def reward(step):
        tallest = np.array([i.superlative == "tallest" for i in step.instruction])
        return 100 * tallest + 10 * step.steps + step.pose[:, 0]

    env = gym.make("SGN-Easy-v0", reward=reward)
    env.reset(options={"episode": room})
    assert [env.step(2)[1] for _ in range(2)] == [111.5, 122]


def test_anything_with_reset_and_act_or_predict_is_evaluated():
    episodes = sgnutils.load_episodes("hard-validation")[:3]
    ways = iter([plan(e, sgnutils.preset("hard-dense")) for e in episodes])

    class Scripted:
        def reset(self):
            self.way = iter(next(ways))

        def act(self, observation):
            assert observation["image"].shape == (60, 80, 3)
            return next(self.way)

    class Recurrent:
        def predict(self, observation, state):
            return np.array(0 if state is None or state < 80 else 9), (state or 0) + 1

    assert sgnutils.evaluate(Scripted(), episodes).path_weighted_success.tolist() == [1] * 3
    assert sgnutils.evaluate(Recurrent(), episodes).steps.tolist() == [80] * 3


class FlatValue(PaperNetwork):
    def forward(self, *given):
        outputs = super().forward(*given)
        return outputs._replace(value=outputs.value[..., None])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"architecture": FlatValue}, r"value had shape \[2, 5, 1\] in place of \[2, 5\]"),
        ({"architecture": nn.Identity}, "a torch module with blank_memory"),
        ({"architecture": lambda settings: None}, r"Network\(settings, observation_space"),
        ({"language": nn.Identity}, r"for 2 sentences it returned \[2, 6\]"),
        ({"memory": nn.LSTMCell}, r"Memory\(input_size, memory_size\)"),
        ({"encoder": nn.Conv2d}, r"built from \(settings, height, width\)"),
        ({"optimizer": lambda weights: None}, r"optimizer\(parameters, lr="),
        ({"extra_loss": lambda outputs, batch: outputs.value}, "returns one number"),
        ({"extra_loss": lambda outputs, batch: torch.tensor(1.0)}, "has no gradient"),
        ({"extra_loss": lambda outputs, batch: batch["nothing"]}, "The batch has image"),
        ({"superlatives": (lambda thing, start: 1,)}, "a function's name is its word"),
        ({"superlatives": (sum,)}, r"called as sum\(thing, start\)"),
        ({"episodes": lambda rng: [1]}, "returns one episode"),
        ({"architecture": PaperNetwork, "perception_weight": 1}, "needs perception_weight=0"),
    ],
)
def test_a_part_of_the_wrong_shape_is_told_what_was_expected(paper, change, expected, tmp_path):
    with pytest.raises(ValueError, match=expected):
        sgnutils.ablate(paper, {"mine": change}, cache=tmp_path)
    assert not list(tmp_path.iterdir())
