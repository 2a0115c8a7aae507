"""Checks for the notebooks' exercises: they try a student's function, and say what is wrong."""

import copy
import itertools
import reprlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np


class Case(NamedTuple):
    """One call of the student's function, its right result, and a hint for a wrong one."""

    arguments: tuple
    result: Any
    hint: str
    shown: str = ""  # describes the arguments, where they are too long to print


class Trials(NamedTuple):
    """Many seeded calls, against a reference. List it after the cases, which give better hints."""

    draw: Callable[[Random], tuple]  # the arguments of one call
    reference: Callable[..., Any]
    calls: int = 200
    shown: str = ""  # as a Case's
    trains: tuple[int, ...] = ()  # the places of the arguments that its gradient must reach

    def cases(self) -> Iterator[Case]:
        rng = Random(0)
        for arguments in (self.draw(rng) for _ in range(self.calls)):
            right = self.reference(*copy.deepcopy(arguments))
            yield Case(arguments, right, "Work this case out by hand.", self.shown)


def _plain(value: Any) -> Any:
    """Tensors, arrays and series as numbers and lists."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _agree(got: Any, right: Any) -> bool:
    if isinstance(right, list):
        return isinstance(got, list) and len(got) == len(right) and all(map(_agree, got, right))
    if isinstance(right, float):
        return isinstance(got, int | float) and bool(np.isclose(got, right, 1e-3, 1e-3))
    return bool(got == right)


class _Short(reprlib.Repr):
    def repr_float(self, number: float, level: int) -> str:
        return f"{number:.4g}"


def _text(value: Any) -> str:
    short = _Short()
    short.maxstring = short.maxother = 60
    return short.repr(_plain(value))


def _gradient(function: Callable[..., Any], arguments: tuple, places: Sequence[int]) -> list[Any]:
    arguments = copy.deepcopy(arguments)
    trained = [arguments[place].requires_grad_() for place in places]
    function(*arguments).sum().backward()
    return [_plain(tensor.grad) for tensor in trained]


def _has_the_right_gradient(function: Callable[..., Any], trials: Trials) -> bool:
    from sgnutils.rl.torch_state import with_gradients  # most exercises need no torch

    with with_gradients(), warnings.catch_warnings(action="ignore"):
        for case in itertools.islice(trials.cases(), 10):
            right = _gradient(trials.reference, case.arguments, trials.trains)
            try:
                got = _gradient(function, case.arguments, trials.trains)
            except Exception:
                return False
            if not _agree(got, right):
                return False
    return True


class Checker:
    """`check = Checker(area=[Case(...), ...])`, and then `check(area)`.

    It prints its verdict and raises nothing, so that an open exercise does not stop Run All.
    """

    def __init__(self, **cases: Sequence[Case | Trials]) -> None:
        self._cases = cases

    def __call__(self, function: Callable[..., Any], exercise: str = "") -> None:
        """`exercise` is needed only if the function has another name."""
        name = exercise or function.__name__
        if name not in self._cases:
            print(f"No exercise is called {name}. Keep one of the names {', '.join(self._cases)}.")
        else:
            print(self._verdict(function, name))

    def working(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function if it is right, and otherwise the reference, so that a lesson can go on."""
        if self._verdict(function, name := function.__name__).startswith("Correct"):
            print(f"Using your {name}.")
            return function
        print(f"Using our {name}, until yours passes its check.")
        return next(each.reference for each in self._cases[name] if isinstance(each, Trials))

    def _verdict(self, function: Callable[..., Any], name: str) -> str:
        listed = (
            each.cases() if isinstance(each, Trials) else [each] for each in self._cases[name]
        )
        for arguments, right, hint, shown in (cases := list(itertools.chain(*listed))):
            call = f"{name}({shown or ', '.join(map(_text, arguments))})"
            try:
                got = function(*copy.deepcopy(arguments))
            except NotImplementedError:
                return f"To do: write {name} in place of `raise NotImplementedError`."
            except (Exception, SystemExit) as error:
                return f"Not yet: {call} raised {type(error).__name__}: {error}\nHint: {hint}"
            if not _agree(_plain(got), _plain(right)):
                hint = "Did you forget `return`?" if got is None else hint
                return f"Not yet: {call} gave {_text(got)}, not {_text(right)}.\nHint: {hint}"
        for trials in (each for each in self._cases[name] if isinstance(each, Trials)):
            if trials.trains and not _has_the_right_gradient(function, trials):
                return (
                    f"Not yet: {name} gives the right numbers but not the right gradient, so "
                    "nothing would learn from it.\nHint: Use only torch's operations on tensors. "
                    "item(), detach(), float(), torch.tensor() and NumPy all lose the gradient."
                )
        return f"Correct: {name} passes all {len(cases)} checks."
