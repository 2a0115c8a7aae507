"""The superlatives that people wrote in ALFRED's steps (Shridhar et al., 2020)."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import pandas as pd

from sgnrelated.house.alfred import annotations, data_folder, trials

RECORD = "alfred-superlatives.csv"

_NEAR, _FAR = "(closest|nearest)", "(farthest|furthest)"


_SIDE = rf"({{0}} ?most|(far|most|{_NEAR}|{_FAR})( over)?( (to|on|at) (the|your))? {{0}})\b"


_LANDMARK = r"( away)?(( \w+){0,3} (to|from))? (the|a)\b"


# A step counts once, under the first rule that fits it.
_RULES = {
    "leftmost": _SIDE.format("left"),
    "rightmost": _SIDE.format("right"),
    "closest to": _NEAR + _LANDMARK,
    "farthest from": _FAR + _LANDMARK,
    "closest": _NEAR,
    "farthest": _FAR,
    "largest": "largest|biggest",
    "smallest": "smallest|tiniest",
    "tallest": "tallest",
    "shortest": "shortest",
    "another": r"highest|lowest|(top|bottom|upper|front|back|rear|middle|center|inner|outer) ?most",
}


def superlative_in(step: str) -> str | None:
    text = " ".join(re.findall("[a-z]+", step.lower()))
    return next((word for word, rule in _RULES.items() if re.search(rf"\b({rule})", text)), None)


def _handling_steps(trial: bytes) -> Iterator[str]:
    """What each writer said for picking a thing up, or putting it down."""
    record = json.loads(trial)
    actions = [goal["discrete_action"]["action"] for goal in record["plan"]["high_pddl"]]
    for writer in record["turk_annotations"]["anns"]:
        for action, step in zip(actions, writer["high_descs"], strict=False):
            if action in ("PickupObject", "PutObject"):
                yield step


def count(trials: Iterable[bytes]) -> pd.DataFrame:
    counts = Counter(superlative_in(step) for trial in trials for step in _handling_steps(trial))
    rows = [*((word, counts[word]) for word in _RULES), ("none", counts[None])]
    return pd.DataFrame(rows, columns=["word", "steps"])


def count_in_train() -> pd.DataFrame:
    annotations("train")  # which says what to fetch, if it is missing
    return count(text for name, text in trials(data_folder()) if name.split("/")[-4] == "train")
