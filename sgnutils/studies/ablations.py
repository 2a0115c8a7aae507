"""The recorded ablations. Each is a base and changes to it, as `ablate` takes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sgnutils.checked import suggestion
from sgnutils.display.ablations import ablation_table, plot_ablation
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.rl.reuse import differences
from sgnutils.studies.records import seed_folders
from sgnutils.task.grammar import INSTRUCTIONS, KINDS
from sgnutils.task.wordings import ORIGINAL, REPHRASED, WORDINGS
from sgnutils.training.evaluate import load_results
from sgnutils.training.presets import OBJECT_CENTRIC, preset
from sgnutils.training.records import table_row
from sgnutils.training.room_task import RoomTask
from sgnutils.training.settings import Settings


@dataclass(frozen=True)
class AblationSet:
    base_name: str
    base: Settings
    changes: dict[str, dict[str, Any]]
    wordings: tuple[str, ...] = (ORIGINAL,)  # under which it is tested

    def variants(self) -> dict[str, Settings]:
        changed = {name: self.base.replace(**change) for name, change in self.changes.items()}
        return {self.base_name: self.base} | changed


def _steps(total: int, checkpoints: int = 10) -> dict[str, int]:
    return {"total_steps": total, "checkpoint_steps": total // checkpoints}


SHORT_RUN = preset("paper-easy-dense", **_steps(1_400_000))
_HARD = preset("hard-dense", **_steps(1_100_000))
_QUICK = preset("quick", **_steps(1_000_000))
# The quick preset's sizes and optimiser, with none of its labels or additions to the network.
_SMALL = preset(
    "paper-easy-dense",
    **_steps(1_000_000),
    obs_width=48,
    obs_height=36,
    channels=(16, 32, 32),
    word_size=16,
    sentence_size=32,
    dense_size=64,
    memory_size=64,
    num_envs=256,
    optimizer="muon",
    learning_rate=4e-3,
    validation_episodes=500,
)

_SUSPECTS: dict[str, dict[str, Any]] = {
    "low entropy weight": {"entropy_weight": 0.01},
    "0.15 m steps": {"step_length": 0.15, "max_steps": 130},  # the limit allows as many metres
    "3000 episodes": {"train_episodes": 3000},
    "exposure by sentence": {"exposure": "sentence"},
}
# Nearly as many episodes as the base gets, and the same discount for each metre.
_FAIR_STEPS = _SUSPECTS["0.15 m steps"] | _steps(4_550_000)
_FAIR_STEPS["gamma"] = round(SHORT_RUN.gamma ** (0.15 / SHORT_RUN.step_length), 4)
_INGREDIENTS = (
    "warmup_share imitation_weight perception_weight goal_weight wrong_object_penalty "
    "spotlight film odometry shortcut crop_top greedy"
)
_REMOVED = {f"no {name}": {name: getattr(Settings(), name)} for name in _INGREDIENTS.split()}
# The recipe's learning rate was chosen for Muon, so Adam gets its own usual one too.
_ADAM = {
    f"Adam at {rate}": {"optimizer": "adam", "learning_rate": rate}
    for rate in (_HARD.learning_rate, 1e-3)
}
_IMITATION = {"demonstrations": True, "greedy": True}
_ALFRED = {"architecture": "alfred"}
_HINDSIGHT = preset("hindsight-quick", **_steps(600_000, checkpoints=4))
# Its learning rate, 0.002, is twice that of the small network, with hindsight and without.
_PAPERS_NETWORK = preset("paper-easy-dense", **_steps(600_000, checkpoints=4), learning_rate=2e-3)
_AS_THE_PAPERS = differences(_PAPERS_NETWORK.replace(validation_episodes=500), _HINDSIGHT)

ABLATION_SETS = {
    "objects": AblationSet(
        "object-centric",
        OBJECT_CENTRIC.replace(**_steps(600_000, checkpoints=3), gamma_warmup=300_000).as_base(),
        {
            "no list": {"object_list": "in_view"},
            "no glimpse": {"glimpse": False},
            "touch alone": {"locator": "touch"},
        },
    ),
    "hindsight": AblationSet(
        "both losses",
        _HINDSIGHT,
        {
            "location loss only": {"word_weight": 0},
            "word loss only": {"location_weight": 0},
            "neither loss": {"location_weight": 0, "word_weight": 0},
            "paper's network, both": _AS_THE_PAPERS | {"location_weight": 1, "word_weight": 1},
            "paper's network, neither": _AS_THE_PAPERS,
        },
    ),
    "suspects": AblationSet(
        "paper's method",
        SHORT_RUN,
        _SUSPECTS | {"0.15 m, equal episodes": _FAIR_STEPS},
    ),
    # The paper's own check that its agent could learn at all.
    "one-object": AblationSet(
        "one object", SHORT_RUN.replace(object_count=(1, 1), **_steps(300_000, checkpoints=5)), {}
    ),
    "network": AblationSet(
        "gating",
        SHORT_RUN,
        {
            "concatenation": {"fusion": "concat"},
            "FiLM": {"fusion": "film"},
            "CoordConv": {"coordconv": True},
        },
    ),
    # Pretraining takes time, so that run gets fewer steps.
    "pretraining": AblationSet(
        "from scratch",
        SHORT_RUN,
        {"toy shapes": {"toy_pretraining": 50_000, **_steps(1_200_000)}},
    ),
    # Odometry is a memory too, so it is off throughout.
    "memory": AblationSet(
        "GRU",
        _HARD.replace(odometry=False),
        {"LSTM": {"memory": "lstm"}, "no memory": {"memory": "none"}},
    ),
    "ingredients": AblationSet("supervised", _HARD, _REMOVED | _ADAM),
    "withheld": AblationSet("all sentences", _QUICK, {"a fifth withheld": {"withhold": True}}),
    "language": AblationSet(
        "GRU from scratch",
        _QUICK,
        {
            "bag of words": {"language": "bag"},
            "word vectors": {"language": "vectors"},
            "sentence encoder": {"language": "sentence"},
        },
        tuple(WORDINGS),
    ),
    "wordings": AblationSet(
        "one wording",
        _QUICK.replace(language="sentence"),
        {
            "varied wordings": {"wordings": 48},
            "word states, one wording": {"language": "states"},
            "word states, varied wordings": {"language": "states", "wordings": 48},
        },
        (*WORDINGS, *REPHRASED),
    ),
    "alfred": AblationSet(
        "Gated-Attention, PPO",
        _SMALL,
        {
            "Gated-Attention, imitation": _IMITATION,
            "ALFRED, PPO": _ALFRED,
            "ALFRED, imitation": _ALFRED | _IMITATION,
            "ALFRED, imitation, progress": _ALFRED | _IMITATION | {"progress_weight": 1.0},
        },
    ),
}


_PLAIN_NAMES = {
    "paper's method": "small network",
    "paper's network, both": "small network, both",
    "paper's network, neither": "small network, neither",
    "no warmup_share": "no DAgger warm-up",
    "no imitation_weight": "no imitation loss",
    "no perception_weight": "no perception loss",
    "no goal_weight": "no goal loss",
    "no wrong_object_penalty": "no wrong-object penalty",
    "no spotlight": "no column attention",
    "no film": "no FiLM",
    "no shortcut": "no memory bypass",
    "no crop_top": "no cropping",
    "no greedy": "sampled actions",
}


def variant_folder(name: str, variant: str) -> str:
    """Where a variant's seeds lie, within a data folder."""
    plain = re.sub(r"[^a-z0-9]+", "-", variant.lower().replace("'", ""))
    return f"ablations/{name}/{plain}"


def recorded_sets(data: PathLike = DATA) -> list[str]:
    return [name for name in ABLATION_SETS if seed_folders(as_path(data) / "ablations" / name)]


def recorded_ablation(name: str, data: PathLike = DATA) -> pd.DataFrame:
    """The table that `ablate` would return, read from the records."""
    if name not in (recorded := recorded_sets(data)):
        hint = suggestion(name, recorded) if recorded else "there are none"
        raise ValueError(f"no ablation called {name!r} is recorded: {hint}")
    rows, task = [], RoomTask()
    for variant, settings in ABLATION_SETS[name].variants().items():
        for folder in seed_folders(as_path(data) / variant_folder(name, variant)):
            counts = read_counts(folder).loc[lambda counts: counts.wording == ORIGINAL]
            success: Any = success_rates(counts, ["kind"]).reindex(KINDS).to_dict()
            seed = int(folder.name.removeprefix("seed-"))
            row = table_row(_PLAIN_NAMES.get(variant, variant), seed, folder, success)
            rows.append(
                row | {"test_episodes": counts.episodes.sum(), "chance": task.chance(settings)}
            )
    return pd.DataFrame(rows)


def read_counts(folder: Path) -> pd.DataFrame:
    counts = load_results(
        folder / "counts.csv", {"wording", "instruction", "episodes", "successes"}
    )
    return counts.assign(kind=counts.instruction.map({str(i): i.kind for i in INSTRUCTIONS}))


def recorded_counts(name: str, data: PathLike = DATA) -> pd.DataFrame:
    """Test episodes and successes, for each variant, seed, wording and instruction."""
    runs = recorded_ablation(name, data)
    return pd.concat(
        read_counts(Path(folder)).assign(variant=variant, seed=seed)
        for variant, seed, folder in zip(runs.variant, runs.seed, runs.folder, strict=True)
    )


def success_rates(counts: pd.DataFrame, by: list[str]) -> pd.Series:
    totals = counts.groupby(by, sort=False)[["episodes", "successes"]].sum()
    return totals.successes / totals.episodes


def figures(request: Request) -> Iterator[Output]:
    for name in recorded_sets(request.data):
        if name != "wordings":  # what matters there is the test under other wordings
            table = recorded_ablation(name, request.data)
            yield f"ablation_{name}", ablation_table(table, request.width)
            yield f"ablation_{name}", plot_ablation(table, request.width)
