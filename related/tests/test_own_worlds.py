import re

import gymnasium as gym
import pytest
from conftest import ROOT

import sgnutils
from sgnrelated.text_game.worlds import load_world, words

PORCH = re.search(
    r"(?s)```yaml\n(.*?)```", (ROOT / "related/docs/text_game.md").read_text("utf-8")
)[1]
DOORS = """version: 1.0
verbs: [open, kick]
objects: [left, right]
step limit: 1
rewards: {step: -1, impossible: -1, win: 1}
start: hall
quests: {a: Open door 1., b: Open door 2.}
rooms:
  hall:
    text: You stand in a hall.
    commands: {open left: {wins: a}, open right: {wins: b}}
"""


def written(folder, text):
    (file := folder / "world.yaml").write_text(text)
    return file


def test_an_agent_reads_digits_and_outlives_a_new_order_of_commands(tmp_path):
    small = dict(total_steps=3200, checkpoint_steps=3200, validation_episodes=5, test_epsilon=0)
    settings = sgnutils.preset("mud-home-bow", world=written(tmp_path, DOORS), **small)
    agent = sgnutils.train(settings, run := tmp_path / "run", progress=False)
    assert sgnutils.evaluate(run).success.all()
    written(
        tmp_path, DOORS.replace("open, kick", "kick, open").replace("left, right", "right, left")
    )
    assert sgnutils.evaluate(run).success.all() and sgnutils.evaluate(agent).success.all()
    env = gym.make("MUD-Home-v0", world=settings.world)
    assert env.step(sgnutils.load_agent(run).act(env.reset(seed=0)[0]))[1] == 1
    written(tmp_path, DOORS.replace("kick", "knock"))
    for use in (sgnutils.evaluate, lambda run: sgnutils.load_agent(run).make_env()):
        with pytest.raises(ValueError, match="other verbs or objects.*kick"):
            use(run)


def test_numbers_and_signs_are_words():
    assert "|".join(words("B2, at -3 or 4-5: it's ♥ + é!")) == "b|2|at|-3|or|4|5|it|s|♥|+|é"
    assert all("".join(load_world(name).vocabulary).isalpha() for name in ("home", "fantasy"))


def test_a_fall_with_no_reward_of_its_own_is_a_step(tmp_path):
    file = written(tmp_path, PORCH + "    fall: {chance: 1, to: porch}\n")
    (env := gym.make("MUD-Home-v0", world=file).unwrapped).reset(seed=0)
    assert env.step(env.action("open door"))[1] == pytest.approx(-0.01)


@pytest.mark.parametrize(
    ("typed", "sentences"),
    [
        ("[It is green, and old., Paint peels.]", ["It is green, and old.", "Paint peels."]),
        ("[Hello, Sam, says Ann!, Oh, no.]", ["Hello, Sam, says Ann!", "Oh, no."]),
        ("[It is green, and old]", ["It is green, and old"]),
        ("['Green, old', 'Red.']", ["Green, old", "Red."]),
        ("[red, green]", ["red", "green"]),
        ("[A red door, A green door]", ["A red door", "A green door"]),
    ],
)
def test_a_sentence_keeps_its_commas(tmp_path, typed, sentences):
    text = PORCH.replace("[The door is green., Paint peels from the door.]", typed)
    text = text.replace("You want to get out of the rain.", typed)
    world = load_world(written(tmp_path, text.replace("swings open.", "opens, slowly, at last.")))
    assert world.rooms["porch"].text[1] == world.quests["get inside"] == sentences
    assert "The door opens, slowly, at last." in world.sentences


@pytest.mark.parametrize("version", ["", "one", "0", "1.5"])
def test_only_a_later_version_is_told_to_upgrade(tmp_path, version):
    with pytest.raises(ValueError, match=f"the version must be 1, not '{version}'"):
        load_world(written(tmp_path, PORCH.replace("version: 1", f"version: {version}")))


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("go esat", "did you mean 'east'"),
        ("walk north", "start with one of eat, sleep"),
        ("wacth tv", "did you mean 'watch'"),
        ("go", "name an object after 'go'"),
        ("eat pizza", "no object 'pizza'"),
    ],
)
def test_a_mistyped_command_gets_a_fitting_hint(typed, hint):
    with pytest.raises(ValueError, match=hint):
        gym.make("MUD-Home-v0").unwrapped.action(typed)
