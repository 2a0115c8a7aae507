"""Wrote the files beside it. It is run once, on the released code: python make.py OUT"""

import contextlib
import dataclasses
import importlib
import inspect
import json
import pkgutil
import re
import sys
from pathlib import Path

import torch

import sgnutils

SMALL = dict(
    channels=(4, 16, 16),
    word_size=4,
    sentence_size=8,
    dense_size=16,
    memory_size=8,
    obs_width=24,
    obs_height=18,
    num_envs=8,
    rollout_steps=8,
    minibatches=2,
    step_length=2,
    max_steps=6,
    total_steps=384,
    checkpoint_steps=128,
    validation_episodes=8,
    device="cpu",
)
OWN_PART = """
from sgnutils.models.fusion import GatedAttention
class Halved(GatedAttention):
    def forward(self, maps, sentence):
        return super().forward(maps, sentence) * SHARE
SHARE = 0.5
"""


def parameters(function):
    """Each one's name, kind and default. A default that is no plain value is only noted."""
    plain = str | int | float | tuple | None
    return [
        [
            p.name,
            p.kind.name,
            None
            if p.default is p.empty
            else repr(p.default if isinstance(p.default, plain) else ...),
        ]
        for p in inspect.signature(function).parameters.values()
    ]


def public_names():
    names = {}
    for found in pkgutil.walk_packages(sgnutils.__path__, "sgnutils."):
        if found.name.endswith(("__main__", "miniworld_scene")):
            continue
        module = importlib.import_module(found.name)
        for name, thing in vars(module).items():
            defined = getattr(thing, "__module__", None) == found.name
            assigned = re.search(
                rf"^(\w+, )*{name}\b[\w, ]*(:.*)? = ", inspect.getsource(module), re.M
            )
            if name.startswith("_") or not (defined or assigned):
                continue
            path = f"{found.name}:{name}"
            names[path] = None
            if defined and callable(thing) and not assigned:
                with contextlib.suppress(ValueError):
                    names[path] = parameters(thing)
            if defined and inspect.isclass(thing):
                fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
                for member, value in vars(thing).items():
                    if not member.startswith("_") and member not in [f.name for f in fields]:
                        method = inspect.isfunction(value)
                        names[f"{path}.{member}"] = parameters(value) if method else None
    return names


def flags():
    from sgnutils.cli import _parser

    commands = _parser()._subparsers._group_actions[0].choices
    return {name: sorted(parser._option_string_actions) for name, parser in commands.items()}


def stop(curve):
    raise KeyboardInterrupt


def main(out):
    from sgnutils.analysis.replay_files import save_replays
    from sgnutils.analysis.replays import watch

    from sgnutils.analysis.evaluation import save_results
    from sgnutils.training.presets import PRESETS
    from sgnutils.training.sweep import cache_folder

    presets = {name: settings.to_dict() for name, settings in PRESETS.items()}
    pinned = {"names": public_names(), "flags": flags(), "presets": presets}
    lines = [f"{json.dumps([part, *item])}\n" for part in pinned for item in pinned[part].items()]
    (out / "interface.jsonl").write_text("".join(lines))
    for name in ("quick", "paper-easy-dense"):
        settings = sgnutils.preset(name, **SMALL)
        sgnutils.train(settings, cache_folder(settings, out / "cache"), progress=False)
        with contextlib.suppress(KeyboardInterrupt):
            sgnutils.train(settings, out / f"half-{name}", progress=False, on_checkpoint=stop)
    cell = {"__name__": "__main__"}
    exec(OWN_PART, cell)
    own = sgnutils.preset("quick", **SMALL, fusion=cell["Halved"])
    sgnutils.train(own, cache_folder(own, out / "cache"), progress=False)
    episodes, agent = sgnutils.generate_episodes("hard", 3), sgnutils.load_agent("hard-dense")
    sgnutils.save_episodes(episodes, out / "episodes.jsonl")
    save_replays([watch(agent, episodes[0])], out / "replay.jsonl")
    save_results(sgnutils.evaluate(agent, episodes), out / "results.csv")


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(Path(sys.argv[1]))
