import copy
import hashlib
import math
import re

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from gymnasium.utils.env_checker import check_env

import sgnutils
from sgnrelated.house import (
    Goal,
    House,
    annotations,
    conditions,
    demonstrations,
    parse_goal,
    results,
)
from sgnrelated.house.envs import ACTIONS, STOP
from sgnrelated.house.expert import SubGoal, superlative
from sgnrelated.house.generator import numbered_task
from sgnrelated.house.goals import CLEAN, COOL, HEAT, LOOK, PLACE, STACK, TASK_TYPES, TWO
from sgnrelated.house.kinds import NOBODY
from sgnrelated.house.layout import UNSEEN, load_layout
from sgnrelated.house.scoring import play_sub_goals, sub_goal_met
from sgnrelated.house.task import HouseTask, Supervised
from sgnutils.cli import main
from sgnutils.models import pretrained

DEV = range(14)


def played(env, act, **options):
    observation, info = env.reset(seed=0, options=options)
    while "outcome" not in info:
        observation, *_, info = env.step(act(observation))
    return info


def test_goal_conditions_worked_by_hand(flat):
    house = House(flat)
    hot_slice = Goal(HEAT, "potato", "counter", sliced=True)
    house.add("potato", 0)
    assert conditions(hot_slice, house) == [False] * 4
    cold, hot = house.add("potato slice", 0), house.add("potato slice", 1)
    assert conditions(hot_slice, house) == [True, False, False, True]  # ALFRED's example: 2 of 4
    house._mark(1, "heat")
    assert conditions(hot_slice, house) == [True, True, False, True]
    two = Goal(TWO, "potato", "counter", sliced=True)
    assert conditions(two, house) == [True, False, True, True]
    other = house.replace(4, "side table")
    house.add("cd", other), house.add("cd", house.replace(2, "side table"))
    assert conditions(Goal(TWO, "cd", "side table"), house) == [True, False]  # one on each
    stack = Goal(STACK, "potato", "counter", "plate", sliced=True)
    house.add("plate", 0)
    house._change({hot: house.things[hot]._replace(parent=house.add("plate", other))})
    assert conditions(stack, house) == [True, True, False, True] and cold in house.things


def test_what_is_in_an_appliance_is_not_on_the_counter_beneath(flat):
    house = House(flat)
    oven, plate = house.add("microwave", 0), house.add("plate", 1)
    for thing, holder in (plate, oven), (house.add("egg", 1), plate), (house.add("egg", 1), oven):
        house._change({thing: house.things[thing]._replace(parent=holder)})
    assert conditions(Goal(TWO, "egg", "microwave"), house) == [True, True]
    assert conditions(Goal(TWO, "egg", "counter"), house) == [False, False]
    assert conditions(Goal(STACK, "egg", "counter", "plate"), house) == [True, False, False]
    house._change({plate: house.things[plate]._replace(parent=0)})
    assert conditions(Goal(TWO, "egg", "counter"), house) == [True, False]


@pytest.mark.parametrize("number", [32, 53, 80, 109, 110, 125, 137])
def test_no_condition_holds_at_the_start_with_an_object_in_an_appliance(number):
    task = numbered_task("seen", number)
    assert not any(conditions(task.goal, task.start))


def test_a_sub_goal_takes_only_the_planners_object(flat):
    def met(verb, thing):
        part = SubGoal(verb, before.things[thing].kind, "", 0, 1, thing)
        return sub_goal_met(part, before, before, house)

    before = House(flat)
    tables = [before.replace(number, "side table") for number in (2, 4)]
    apples, lamps = ([before.add(kind, on) for on in tables] for kind in ("apple", "desk lamp"))
    (house := before.copy()).holding = apples[0]
    house._change({lamps[0]: house.things[lamps[0]]._replace(on=True)})
    assert [met("pickup", apple) for apple in apples] == [True, False]
    assert [met("toggle", lamp) for lamp in lamps] == [True, False]
    before.holding, house.holding = apples[0], NOBODY
    assert [met("put", table) for table in tables] == [True, False]
    house._slice(apples[0])
    assert [met("slice", apple) for apple in apples] == [True, False]


def test_a_lamp_must_be_on_and_in_view(flat):
    house, goal = House(flat), Goal(LOOK, "book", lamp="desk lamp")
    house.add("desk lamp", 0, (0.5, 0.5))
    for pose, lit in {(1, 1.5, 90): True, (1, 1.5, 270): False, (1, 3.5, 90): False}.items():
        house.stand(*pose)
        if lit:
            assert conditions(goal, house) == [False, False] and house.act("interact")
        assert conditions(goal, house) == [False, lit]


@pytest.mark.parametrize("number", DEV)
def test_the_planner_meets_each_sub_goal_and_then_the_goal(number):
    shown = numbered_task("dev", number)
    assert shown.goal.task_type == TASK_TYPES[number % 7]
    assert not any(conditions(shown.goal, house := shown.start.copy()))
    for part in shown.sub_goals:
        before = house.copy()
        assert all(map(house.act, shown.demonstration[part.start : part.end]))
        assert sub_goal_met(part, before, house, house)
        assert not sub_goal_met(part, before, house, before) or part.verb == "goto"
    assert all(conditions(shown.goal, house))


def test_the_tasks_never_change():
    tasks = [numbered_task(split, number) for split in ("seen", "unseen") for number in range(7)]
    text = repr([(each.sentence, each.steps, each.demonstration) for each in tasks])
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "c2c970323aa5"
    unseen = [each.start.layout in map(load_layout, UNSEEN) for each in tasks]
    assert unseen == [False] * 7 + [True] * 7


def test_superlatives_are_true():
    house, told = numbered_task("dev", 0).start, []

    def room(thing):
        return house.layout.room_at(*thing.place[::2])

    for number, thing in house.things.items():
        if words := superlative(house, number):
            word, name = re.fullmatch(r"(\w+) \w+ the (.*)", words).groups()
            here = [other for other in house.things.values() if room(other) == room(thing)]
            (mark,) = (other.place[::2] for other in here if other.kind == name)
            rivals = [other for other in here if other.kind == thing.kind]
            rivals.sort(key=lambda other: math.dist(other.place[::2], mark))
            assert len(rivals) > 1 and rivals[0 if word == "closest" else -1] == thing
            told.append(word)
    assert set(told) == {"closest", "farthest"}


def test_the_environment(opengl):
    check_env(gym.make("House-v0", split="dev", sensors=True).unwrapped, skip_render_check=True)
    env = gym.make("House-v0", split="dev", pictures=False)
    ends = {STOP: ("wrong_stop", 1), 4: ("timeout", 1000), 6: ("failed_actions", 6 + 10)}
    for action, end in ends.items():  # it can look up six times
        info = played(env, lambda _, action=action: action, task=0)
        assert (info["outcome"], info["steps"], info["conditions_met"]) == (*end, 0)
    script = iter([*map(ACTIONS.index, numbered_task("dev", 3).demonstration), STOP])
    info = played(env, lambda _: next(script), task=3)
    assert (info["outcome"], info["navigation_error"]) == ("success", 0)
    assert info["steps"] == info["expert_steps"]
    for goal, cause in {
        Goal(PLACE, "aple", "sink"): "did you mean 'apple'",
        Goal(PLACE, "apple", "sink", lamp="desk lamp"): "has no lamp",
        Goal(PLACE, "pen", "sink", sliced=True): "cannot slice a pen",
    }.items():
        with pytest.raises(ValueError, match=cause):
            env.reset(options={"task": goal})


def test_a_house_of_ones_own(flat):
    env = gym.make("House-v0", house=flat, pictures=False, move=0.1).unwrapped
    env.reset(seed=0, options={"task": Goal(CLEAN, "apple", "fridge")})
    assert len(env.house.layout.rooms) == 3 and env.house.sizes.move == 0.1
    with pytest.raises(ValueError, match="has no sofa"):
        env.reset(options={"task": Goal(PLACE, "book", "sofa")})


def test_path_weighting_worked_by_hand():
    rows = pd.DataFrame({"success": [1, 1, 0], "steps": [20, 5, 9], "expert_steps": [10, 30, 60]})
    assert results._weighted(rows.success, rows) == pytest.approx(10 * 0.5 + 30)


def test_parse_goal():
    assert parse_goal("Put a chilled slice of tomatoe in the trash can.") == {
        "task_type": COOL,
        "object_target": "Tomato",
        "parent_target": "GarbageCan",
        "mrecep_target": "",
        "object_sliced": True,
        "toggle_target": "",
    }
    read = Goal.of(parse_goal("EXAMINE a book by the light of the floor lamp"))
    assert read == Goal(LOOK, "book", lamp="floor lamp")
    for thing in ("bowl", "plate", "box", "pan"):  # none is its own carrier
        read = Goal.of(parse_goal(f"put a {thing} on the desk", prior=False))
        assert read == Goal(PLACE, thing, "desk")
    for text, cause in {"": "no known word", "zzz": "no known", "a " * 101: "100 words"}.items():
        with pytest.raises(ValueError, match=cause):
            parse_goal(text)


def test_the_parser_scores_as_recorded(alfred_data):
    sizes = [len(annotations(s)) for s in ("train", "held_out", "valid_seen", "valid_unseen")]
    assert [sizes[0] + sizes[1], *sizes[2:]] == [21_025, 820, 821]
    table = results.parsing().set_index(["Sentences", "Parser"])["All five"]
    score = 100 * sgnutils.evaluate("house-modular", "valid_unseen").success.mean()
    assert score == pytest.approx(table["valid_unseen", "ours, all of train"], abs=0.3)


def test_the_comparison_of_the_parsers_adds_up_to_their_scores():
    counts, scores = results.parsers_compared(), results.parsing().set_index("Parser")["All five"]
    shares = 100 * counts / counts.values.sum()
    assert shares.loc["right"].sum() == pytest.approx(scores["ours, a tenth held out"])
    assert shares.right.sum() == pytest.approx(scores["ours, fine-tuned MiniLM, a tenth held out"])


def test_fine_tuning_changes_a_copy_of_minilm_and_not_its_words(alfred_data, hub):
    before = pretrained.sentence_vectors(["put an egg in the sink"])
    settings = sgnutils.preset("house-modular", reader="minilm", members=1, total_steps=1)
    learner = Supervised(HouseTask(), settings.replace(batch_size=2, device="cpu"))
    start = copy.deepcopy(learner.model.members[0])
    list(learner.stage())
    (end,) = learner.model.members
    assert not any(map(torch.equal, start.reader.parameters(), end.reader.parameters()))
    assert start.embedding.word_embeddings.weight.equal(end.embedding.word_embeddings.weight)
    assert before.equal(pretrained.sentence_vectors(["put an egg in the sink"]))
    assert learner.model.parse("put an egg in the sink", prior=True)["task_type"] in TASK_TYPES


def test_without_the_sentences_it_says_what_to_fetch(monkeypatch, tmp_path):
    monkeypatch.setenv("SGN_DATA", str(tmp_path))
    with pytest.raises(OSError, match="git clone"):
        sgnutils.train(sgnutils.preset("house-modular"), tmp_path / "run")


def test_the_modular_agent_follows_a_typed_goal_from_its_observations_alone():
    agent = sgnutils.load_agent("house-modular")
    env, seen = agent.make_env(split="seen"), []

    def act(observation):
        seen.append((observation, agent.act(observation)))
        return seen[-1][1]

    assert played(env, act, task="put a cold apple on the table")["outcome"] == "success"
    assert agent.goal[:2] == (COOL, "apple") and "table" in agent.goal.receptacle
    env.reset(seed=1)  # the house that it worked in is gone
    agent.reset()
    assert all(agent.act(view | {"steps": ""}) == action for view, action in seen[:80])
    with pytest.raises(ValueError, match="default step sizes"):
        agent.make_env(turn=45)


def test_the_controls_lack_their_inputs():
    def logits(image, goal, steps, **changes):
        torch.manual_seed(0)
        network = HouseTask().network(sgnutils.preset("house-seq2seq", **changes))
        inputs = np.full((48, 64, 3), image, np.uint8), network.tokens(goal, steps), np.array(10)
        return network.run(*(part[None, None] for part in inputs), network.blank_memory(1)).logits

    given = dict(image=0, goal="put a pen", steps="go left.")
    other = dict(image=99, goal="put a cd", steps="go right.")
    for changes, unused in [
        ({}, []),
        ({"vision": False}, ["image"]),
        ({"language": "goal"}, ["steps"]),
        ({"language": "none"}, ["goal", "steps"]),
    ]:
        base = logits(**given, **changes)
        same = [k for k in given if base.equal(logits(**given | {k: other[k]}, **changes))]
        assert same == unused


def test_seq2seq_knows_every_word_and_plays_alone_as_in_a_batch(opengl):
    agent = sgnutils.load_agent("house-seq2seq")
    tasks = [numbered_task("dev", number) for number in DEV]
    assert not any(1 in agent.policy.tokens(each.sentence, each.steps) for each in tasks)
    info = played(agent.make_env("dev"), agent.act, task=0)
    row = agent.task.play(agent, "dev", 1).iloc[0]
    assert (info["outcome"], info["steps"]) == (row.outcome, row.steps)
    rows = play_sub_goals(agent, "dev", 1)
    assert list(rows.kind) == [part.verb for part in numbered_task("dev", 0).sub_goals]
    assert (rows.steps <= 2 * rows.expert_steps + 20).all()


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("house-seq2seq", dict(demonstrations=1, validation_episodes=1, rollout_steps=16)),
        ("house-modular", dict(members=1)),
    ],
)
def test_training_resumes_exactly(name, changes, tmp_path, monkeypatch, request):
    request.getfixturevalue("alfred_data" if "members" in changes else "opengl")
    monkeypatch.chdir(tmp_path)
    changes = changes | dict(total_steps=64, checkpoint_steps=32, batch_size=2, device="cpu")

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sgnutils.train(sgnutils.preset(name, **changes), "parts", on_checkpoint=interrupt)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in changes.items()]
    for folder in ("parts", "whole"):
        main(["train", name, "--out", folder, *flags])
    one, other = (sgnutils.load_agent(f"{run}/last.pt").policy for run in ("parts", "whole"))
    assert all(map(torch.equal, one.parameters(), other.parameters()))


@pytest.mark.usefixtures("opengl")
def test_each_demonstration_is_rendered_once(tmp_path, monkeypatch, patch):
    monkeypatch.chdir(tmp_path)
    rendered, render = [], demonstrations.render

    def counting(split, number):
        rendered.append((split, number))
        return render(split, number)

    patch(demonstrations, "render", counting)
    patch(HouseTask, "validate", lambda _, model, __: {"right": model.accuracy()})
    few = dict(demonstrations=1, validation_episodes=1, batch_size=1, device="cpu")
    two_stages = sgnutils.preset("house-seq2seq", total_steps=64, checkpoint_steps=32, **few)
    for run in ("first", "second"):
        sgnutils.train(two_stages, tmp_path / run)
    assert rendered == [("train", 0), ("dev", 0)]
