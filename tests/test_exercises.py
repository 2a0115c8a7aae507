import pytest
import torch

from sgnutils.exercises import Case, Checker, Trials

check = Checker(
    double=[Case(([0.0],), [0.0], "Start here."), Case(([1.0, 2.0],), [2.0, 4.0], "Times two.")]
)


def unwritten(numbers):
    raise NotImplementedError


def in_place(numbers):
    numbers[:] = [2 * number for number in numbers]
    return numbers


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (lambda numbers: 2 * torch.tensor(numbers), "Correct: double passes all 2 checks."),
        (in_place, "Correct"),
        (unwritten, "To do: write double"),
        (lambda numbers: numbers, "double([1, 2]) gave [1, 2], not [2, 4].\nHint: Times two."),
        (lambda numbers: 0.0, "gave 0, not [0].\nHint: Start here."),
        (lambda numbers: [float("nan")], "gave [nan]"),
        (lambda numbers: None, "forget `return`"),
        (lambda numbers: numbers[5], "raised IndexError: list index out of range\nHint: Start"),
    ],
)
def test_a_check_says_what_is_wrong_every_time_that_it_is_run(answer, verdict, capsys):
    for _ in range(2):
        check(answer, "double")
        assert verdict in capsys.readouterr().out


def test_a_renamed_function_is_told_the_names(capsys):
    check(in_place)
    assert "Keep one of the names double" in capsys.readouterr().out


def test_a_lesson_goes_on_with_the_students_function_only_if_it_is_right():
    check = Checker(double=[Trials(lambda rng: (rng.random(),), lambda x: x + x)])

    def double(x):
        return factor * x

    factor = 3
    assert check.working(double)(5) == 10
    factor = 2
    assert check.working(double) is double


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (lambda x: x.square().sum(), "Correct"),
        (lambda x: x.square().sum().item(), "Not yet"),
        (lambda x: torch.tensor(x.tolist()).square().sum(), "Not yet"),
        (lambda x: (x * x.detach()).sum(), "Not yet"),
    ],
)
def test_a_function_that_trains_needs_the_right_gradient(answer, verdict, capsys):
    trials = Trials(
        lambda rng: (torch.tensor([1 + rng.random()]),), lambda x: x @ x, 3, trains=(0,)
    )
    Checker(loss=[trials])(answer, "loss")
    assert capsys.readouterr().out.startswith(verdict)
