import json
import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import sgnutils
from sgnutils.display.playground import Playground
from sgnutils.display.replays import load_replays, replay, save_replays, watch
from sgnutils.task.episodes import Episode
from sgnutils.task.settings import TaskSettings


def test_a_saved_episode_replays_exactly(tmp_path):
    episode = sgnutils.generate_episodes("hard", 1)[0]
    played = watch(sgnutils.load_agent("hard-dense"), episode)
    assert played.probabilities.argmax(axis=1).tolist() == played.actions  # it is greedy
    save_replays([played], tmp_path / "a.jsonl")
    (again,) = load_replays(tmp_path / "a.jsonl")
    assert np.array_equal(again.images, played.images) and np.array_equal(again.poses, played.poses)
    assert sgnutils.load_episodes(tmp_path / "a.jsonl") == [episode]


@pytest.mark.parametrize("room", range(4))
def test_labels_stay_put_and_clear_of_the_path(room):
    played = watch(
        sgnutils.load_agent("hard-dense"), sgnutils.load_episodes("easy-validation")[room]
    )
    first, last = Figure().subplots(1, 2)
    played.draw_floor(first, 0)
    played.draw_floor(last, len(played.actions))
    spots = [text.get_position() for text in last.texts]
    assert spots == [text.get_position() for text in first.texts]
    assert np.linalg.norm(played.poses[:, None, :2] - spots, axis=2).min() > 0.7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"actions": ["left", "jump"]}, r"line 1: actions\[1\]"),
        ({"actions": ["forward"] * 13}, "ends after 12 of its 13"),
        ({"actions": None}, "needs a list"),
        ({"settings": {"step_lenght": 1}}, "did you mean 'step_length'"),
        ({"padding": " " * 10**6}, "at most 1,000,000 characters"),
    ],
)
def test_a_bad_replay_is_refused(room, tmp_path, change, cause):
    file = tmp_path / "a.jsonl"
    save_replays([replay(Episode.from_dict(room), [], TaskSettings())], file)
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(ValueError, match=cause):
        load_replays(file)


def type_in(panel, text):
    panel.text.value = text
    panel.buttons["Go"].click()


def test_typing_driving_and_saving(tmp_path):
    panel = Playground("easy-dense", folder=tmp_path)
    type_in(panel, "The NEAREST thing!")
    assert panel.text.value == "go to the closest object"

    type_in(panel, "<img> box")
    assert "&lt;img&gt;" in panel.message.value
    assert str(panel.replays["agent"].episode.instruction) == "go to the closest object"

    for name in ("Left", "Forward", "Save", "Start again", "Right", "Save"):
        panel.buttons[name].click()
    saved = [load_replays(tmp_path / f"you-{n}.jsonl")[0].actions for n in (1, 2)]
    assert saved == [[0, 2], [1]]

    panel.agent.value = "hindsight-hard-dense"
    panel.room.value = 7
    expected = sgnutils.generate_episodes("hard", 1, seed=7, kind="superlative")
    assert [panel.replays["you"].episode] == expected and not panel.replays["you"].actions


def test_the_panel_reads_the_grammar_of_its_agent(tmp_path):
    panel = Playground("hindsight-extended", folder=tmp_path)
    for typed, meant in [("nearest thing", "closest"), ("the left-most thing", "leftmost")]:
        type_in(panel, typed)
        assert panel.text.value == f"go to the {meant} object" and not panel.message.value
    panel.agent.value = "hindsight-hard-dense"
    type_in(panel, "the left-most thing")
    assert "extended" in panel.message.value


def test_a_saved_walk_is_loaded_after_a_restart(tmp_path):
    first = Playground("easy-dense", room=3, folder=tmp_path)
    for name in ("Left", "Forward", "Save"):
        first.buttons[name].click()
    second = Playground("hard-dense", folder=tmp_path)
    second.buttons["Load"].click()
    assert (second.player.value, second.replays["you"].actions) == ("you", [0, 2])
    assert second.replays["expert"].episode == first.replays["you"].episode


def test_late_frames_wipe_no_message_and_move_no_new_room(tmp_path):
    panel = Playground("easy-dense", folder=tmp_path)
    panel.buttons["Go"].click()
    panel.buttons["Save"].click()
    (old := panel.step).value, agent = 3, panel._agent
    assert "Saved as" in panel.message.value
    panel.buttons["New room"].click()
    old.value = 7
    assert panel.step.value == 0 and panel._agent is agent


def test_every_suggested_sentence_fits_the_room():
    for room in sgnutils.generate_episodes("easy", 100, kind="superlative"):
        for text in ("", "not the box", "box by the wall", "tallest thing", "shortest box"):
            try:
                room.with_instruction(text)
            except ValueError as refusal:
                if "no object in this room" not in str(refusal):
                    room.with_instruction(str(refusal).split("'")[-2])


def test_the_agent_follows_what_the_panel_suggests(tmp_path):
    panel = Playground("hindsight-extended", room=10**9, folder=tmp_path)
    assert panel.room.value == 10**9
    sentences = re.findall("<i>(.*?)</i>", panel.suggestions.value)
    for sentence in sentences:
        type_in(panel, sentence)
        played = panel.replays["agent"]
        assert (str(played.episode.instruction), played.outcome) == (sentence, "success")
    assert len(sentences) == 3 and not panel.message.value
    things = panel.replays["agent"].episode.objects
    looks = [f"{thing.color} {thing.shape}" for thing in things]
    type_in(panel, f"tallest {min(looks, key=looks.count)}")
    assert "nothing to compare" in panel.message.value


@pytest.mark.parametrize(
    "leave",
    [
        lambda panel: setattr(panel.room, "value", 5),
        lambda panel: setattr(panel.agent, "value", "hindsight-hard-dense"),
        lambda panel: type_in(panel, "the rightmost object"),
        lambda panel: panel.buttons["Load"].click(),
    ],
    ids=["another room", "another agent", "another sentence", "a saved walk"],
)
def test_a_walk_can_be_had_back_under_any_agent(leave, tmp_path):
    panel = Playground("hindsight-extended", folder=tmp_path)
    type_in(panel, "the leftmost object")
    for name in ("Save", "Left", "Forward"):
        panel.buttons[name].click()
    yours = panel.replays["you"]
    leave(panel)
    assert "saved as you-1.jsonl" in panel.message.value
    panel.buttons["Load"].click()
    assert (panel.replays["you"].episode, panel.replays["you"].actions) == (yours.episode, [0, 2])
    panel.file.value = "agent-1.jsonl"
    panel.buttons["Load"].click()
    assert panel.player.value == "saved" and not panel.replays["you"].actions
    assert panel.room.layout.display is None and "agent-1" in panel.source.value
