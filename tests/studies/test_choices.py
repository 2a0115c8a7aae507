from collections import Counter

import numpy as np
import pytest
import torch

import sgnutils
from sgnutils.display import Quiz
from sgnutils.studies import choices
from sgnutils.task.room import RGB


def test_both_kinds_have_the_same_rooms_and_the_same_other_words():
    trials = sgnutils.load_episodes("choices-test")
    assert len(trials) >= 400 and all(
        a.objects == b.objects for a, b in zip(trials[::2], trials[1::2], strict=True)
    )
    filters = [
        Counter((e.instruction.color, e.instruction.shape) for e in trials[i::2]) for i in (0, 1)
    ]
    assert filters[0] == filters[1]
    assert {len(e.instruction.candidates(e.objects, e.agent)) for e in trials[::2]} == {2}


def test_a_function_that_finds_the_colour_in_the_picture_is_always_right():
    def by_colour(image, sentence):
        pixels, wanted = image[:360] / 255, np.array(RGB[sentence.split()[3]])
        fits = ((pixels > 0.2) == wanted).all(axis=2)
        return 1 + fits.sum(axis=0).reshape(4, -1).sum(axis=1).argmax()

    trials = sgnutils.load_episodes("choices-validation")[1::2]
    trials = [e for e in trials if e.instruction.color in ("red", "green", "yellow")]
    rows = sgnutils.evaluate_choices(by_colour, trials)
    assert len(rows) > 4 and sgnutils.summarize(rows).success.to_dict() == {"plain": 1}


def test_own_objects_are_numbered_from_the_left(room):
    room["objects"].reverse()  # the tall one is on the right
    assert sgnutils.evaluate_choices(lambda *_: 2, [room]).success.all()
    room["agent"]["heading"] = 90
    with pytest.raises(ValueError, match="every object in its first view"):
        sgnutils.evaluate_choices(lambda *_: 2, [room])


@pytest.mark.parametrize("answer", [0, 5, None, "the box", 1.5, True])
def test_an_answer_that_is_no_objects_number_is_refused(answer):
    with pytest.raises(ValueError, match="the answer to 'go to .* from 1 to 4"):
        sgnutils.evaluate_choices(lambda *_: answer)


@pytest.mark.parametrize("name", ["hindsight-hard-sparse", "objects-hard-sparse"])
def test_the_records_are_of_the_shipped_agents(name):
    trials = sgnutils.load_episodes("choices-test")[:24]
    now = sgnutils.evaluate_choices(choices.agent_chooser(name), trials)
    recorded = choices.recorded_choices()[choices.plain_name(name)]
    assert (now.chosen == recorded.chosen[:24]).sum() >= 23


def test_the_quiz_is_blind_until_its_end():
    quiz = Quiz(choices.scores({}), trials=4, seed=0)
    assert len({trial.objects for trial in quiz.trials}) == 4
    for trial in quiz.trials:
        assert quiz.rows is None and str(trial.instruction) in quiz.text.value
        wrong = trial.instruction.kind == "superlative"
        button = quiz.buttons[(trial.target + wrong) % 4]  # its objects are listed from the left
        button.click(), button.click()
    quiz.buttons[0].click()
    assert quiz.rows.groupby("kind").success.mean().to_dict() == {"plain": 1, "superlative": 0}
    assert "you, in 4 trials" in quiz.text.value and "a random object" in quiz.text.value


def test_the_numbers_stand_apart_in_any_room_and_a_tensor_is_an_answer():
    def count_the_numbers(image, sentence):
        ink = (image[360:] < 128).any(axis=(0, 2))
        return torch.tensor((np.diff(ink.astype(int), prepend=0) == 1).sum())

    rooms = sgnutils.load_episodes("medium-validation")[:50]
    rows = sgnutils.evaluate_choices(count_the_numbers, rooms)
    assert rows.chosen.tolist() == [len(room.objects) for room in rooms]
