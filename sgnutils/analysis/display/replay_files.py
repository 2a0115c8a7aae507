"""Episodes saved with their actions. Such a file is an ordinary episode file too."""

from collections.abc import Iterable, Mapping
from typing import Any

from sgnutils.analysis.display.replays import Replay, replay
from sgnutils.files import PathLike
from sgnutils.task._own_words import OwnWord
from sgnutils.task.episode import Episode
from sgnutils.task.episode_files import read_records, write_records
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import ACTIONS

_STORED = ("step_length", "turn_angle", "max_steps", "obs_width", "obs_height")


def save_replays(replays: Iterable[Replay], path: PathLike) -> None:
    records = (
        played.episode.to_dict()
        | {"actions": [ACTIONS[action] for action in played.actions]}
        | {"settings": {name: getattr(played.settings, name) for name in _STORED}}
        for played in replays
    )
    write_records(records, path)


def load_replays(path: PathLike) -> list[Replay]:
    return read_records(path, _replayed)


def _replayed(record: Mapping[str, Any]) -> Replay:
    episode, names, settings = (
        Episode.from_dict(record),
        record.get("actions"),
        record.get("settings"),
    )
    if not isinstance(names, list) or not isinstance(settings, dict):
        raise ValueError("a replay needs a list of 'actions', and the 'settings' of its moves")
    actions = [str(name).strip().lower() for name in names]
    for index, action in enumerate(actions):
        if action not in ACTIONS:
            raise ValueError(
                f"actions[{index}] must be left, right or forward, not {names[index]!r}"
            )
    if episode.instruction._grammar == "extended":
        settings = settings | {"grammar": "extended"}
    elif isinstance(word := episode.instruction.superlative, OwnWord):
        settings = settings | {"superlatives": [word.function]}
    played = replay(
        episode, [ACTIONS.index(a) for a in actions], TaskSettings().replace(**settings)
    )
    if len(played.actions) < len(actions):
        raise ValueError(
            f"the episode ends after {len(played.actions)} of its {len(actions)} actions"
        )
    return played
