"""Wrote 3b77ea2.tar.xz, with that commit's code: python -m released.make_3b77ea2 OUT"""

import contextlib
import json
import shutil
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import torch
from released.make_3829d1a import OWN_PARTS, POLE, SMALL, outputs, stop

import sgnutils
from sgnutils import rl

BRIEF = dict(num_envs=2, minibatches=1, rollout_steps=8, total_steps=48, checkpoint_steps=16)
AS_RELEASED = dict(
    epochs=3,
    detector_steps=4,
    reader_steps=8,
    perception_rate=0.006,
    gamma_warmup=400_000,
    entropy_weight=0.025,
    entropy_fade=0.75,
)
PRESETS = {
    "objects-quick": BRIEF | AS_RELEASED | dict(max_steps=6, validation_episodes=2, device="cpu"),
    "doom-objects": BRIEF | dict(validation_episodes=2, device="cpu"),
}
GYM = {
    "lake": (dict(env="FrozenLake-v1", is_slippery=False, memory=True), rl.PPOSettings(**POLE)),
    "own-pole": (dict(env=lambda: gym.make("CartPole-v1")), rl.DQNSettings(**POLE)),
}
DARK_BALLS = {
    "instruction": "go to the darker ball",
    "target": 0,
    "agent": {"x": 1, "z": 5, "heading": 0},
    "objects": [
        {"shape": "ball", "color": [shade, 0, 0], "height": 1, "x": 8, "z": 10 * shade}
        for shade in (0.3, 0.6)
    ],
}


def own_settings():
    """With an own superlative, a listed word, a function for episodes, and a list."""
    exec(OWN_PARTS, cell := {"__name__": "__main__"})
    words = "tallest", cell["most_central"]
    rooms = sgnutils.generate_episodes("easy", 8, kind="superlative", superlatives=words)
    own = dict(superlatives=words, words=("darker",), test=[*rooms, DARK_BALLS])
    return sgnutils.preset("quick", **SMALL, **own, episodes=lambda rng: rng.choice(rooms)), rooms


def train_preset(name, folder, **more):
    return sgnutils.train(sgnutils.preset(name, **PRESETS[name]), folder, **more)


def trainers():
    found = {name: partial(train_preset, name) for name in PRESETS}
    found |= {name: partial(rl.train, rl.GymTask(**task), s) for name, (task, s) in GYM.items()}
    return found | {"own": partial(sgnutils.train, own_settings()[0])}


def main(out):
    from sgnutils import storage
    from sgnutils.files import DATA

    pack = out / "pack"
    for name, train in trainers().items():
        train(pack / name, progress=False)
        with contextlib.suppress(KeyboardInterrupt):
            train(pack / f"half-{name}", progress=False, on_checkpoint=stop)
        if name in PRESETS:  # they are large
            (pack / name / "best.pt").unlink()
    settings, rooms = own_settings()
    sgnutils.save_episodes(rooms, pack / "own-word.jsonl")
    sgnutils.save_episodes([DARK_BALLS], pack / "free-text.jsonl")
    sgnutils.save_replays([sgnutils.watch(sgnutils.load_agent(pack / "own"), rooms[0])], pack / "r")
    records = {
        "causes": "hard-dense/*",
        "choices": "SigLIP.json",
        "comparing": "*-0.json",
        "remedy": "object-centric/seed-0.json",
        "runs": "objects-quick/seed-0/*",
        "doom": "object-centric/seed-0/*",
    }
    for study, pattern in records.items():
        for file in storage.find(DATA / study, pattern):
            (copy := pack / "data" / file.relative_to(DATA)).parent.mkdir(
                parents=True, exist_ok=True
            )
            copy.write_bytes(storage.read_bytes(file))
        storage.pack(pack / "data" / study)
    agents = "objects-hard-dense", "objects-hard-sparse", "doom-objects"
    # These lines have joined outputs.json.
    (pack / "outputs.json").write_text(json.dumps({name: outputs(name) for name in agents}))
    shutil.make_archive(out / "3b77ea2", "xztar", pack)


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(Path(sys.argv[1]))
