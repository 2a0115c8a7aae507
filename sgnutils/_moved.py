"""Old import paths. Each gives the very module of the new path, so patching it still works."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVES = {
    "training.muon": "rl.muon",
    "training.ppo": "rl.ppo",
    "training.run_folder": "rl.run_folder",
    "analysis.ablation_records": "analysis.results.ablation_records",
    "analysis.ablations": "analysis.results.ablations",
    "analysis.baselines": "analysis.results.baselines",
    "analysis.comparisons": "analysis.results.run_plots",
    "analysis.curves": "analysis.results.curves",
    "analysis.records": "analysis.results.records",
    "analysis.tables": "analysis.results.tables",
    "analysis.toy_plots": "analysis.results.toy_plots",
    "analysis.toy_records": "analysis.results.toy_records",
    "analysis.inside": "analysis.study.gates_and_saliency",
    "analysis.probing": "analysis.study.probing",
    "analysis.shortcuts": "analysis.study.shortcuts",
    "analysis.study_plots": "analysis.study.plots",
    "analysis.study_tables": "analysis.study.tables",
    "analysis.language_plots": "analysis.language.plots",
    "analysis.language_tables": "analysis.language.tables",
    "analysis.wordings": "analysis.language.free_text",
    "analysis.network": "analysis.display.network",
    "analysis.playground": "analysis.display.playground",
    "analysis.replay_files": "analysis.display.replay_files",
    "analysis.replays": "analysis.display.replays",
    "analysis.rooms": "analysis.display.rooms",
    "analysis.style": "analysis.display.style",
    "analysis.table_files": "analysis.display.table_files",
}
NEW_PATHS = {f"sgnutils.{old}": f"sgnutils.{new}" for old, new in _MOVES.items()}
OLD_PATHS = {new: old for old, new in NEW_PATHS.items()}


def attribute(package: str, name: str) -> ModuleType:
    """For a package's __getattr__, so that an old path also works as an attribute."""
    if f"{package}.{name}" not in NEW_PATHS:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return importlib.import_module(f"{package}.{name}")


class Aliases:
    """A finder and loader for `sys.meta_path`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in NEW_PATHS else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(NEW_PATHS[module.__name__])
