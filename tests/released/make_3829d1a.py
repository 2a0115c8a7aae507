"""Wrote 3829d1a.zip and outputs.json. It runs on that commit's code only: python THIS_FILE OUT

69464ee.zip holds runs with the same SMALL settings and OWN_PARTS' fusion, from that commit.
"""

import contextlib
import json
import shutil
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
OWN_PARTS = """
import sgnutils
from sgnutils.models.fusion import GatedAttention
class Halved(GatedAttention):
    def forward(self, maps, sentence):
        return super().forward(maps, sentence) * 0.5
def progress(step):
    return step.progress
def most_central(thing, start):
    return -abs(thing.z - start.z)
def calm(outputs, batch):
    return outputs.state.square().mean()
"""
RUNS = {
    "hindsight": ("hindsight-hard-dense", SMALL | dict(hindsight_frames=500, hindsight_batch=2)),
    "landmarks": ("hindsight-extended", SMALL | dict(hindsight_frames=500, hindsight_batch=2)),
    "text-game": (
        "mud-home-lstm",
        dict(total_steps=192, checkpoint_steps=64, validation_episodes=4, width=8, word_size=4),
    ),
    "lilgym": (
        "lilgym-tower-scratch",
        dict(total_steps=96, checkpoint_steps=32, num_envs=4, validation_episodes=8, width=16),
    ),
}
POLE = dict(total_steps=1536, checkpoint_steps=512, validation_episodes=2)


def own_settings():
    cell = {"__name__": "__main__"}
    exec(OWN_PARTS, cell)
    words = "tallest", cell["most_central"]
    own = dict(fusion=cell["Halved"], reward=cell["progress"], extra_loss=cell["calm"])
    rooms = sgnutils.generate_episodes("easy", 12, superlatives=words)
    return sgnutils.preset("quick", **SMALL, **own, superlatives=words, test=rooms)


def outputs(name):
    """What a shipped agent does at the start of one episode."""
    agent = sgnutils.load_agent(name)
    env, actions, chances = agent.make_env(), [], []
    observation, _ = env.reset(seed=0)
    agent.reset(seed=0)
    for _ in range(12):
        actions.append(agent.act(observation))
        if not name.startswith(("lilgym", "mud", "house")):
            chances += [round(chance, 4) for chance in agent.probabilities[0].tolist()]
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        if terminated or truncated:
            break
    return {"actions": actions, "probabilities": chances}


def stop(curve):
    raise KeyboardInterrupt


def main(out):
    from sgnutils.related import house

    from sgnutils import rl
    from sgnutils.files import DATA

    pack = out / "pack"
    trainers = {
        name: lambda folder, preset=preset, changes=changes, **more: sgnutils.train(
            sgnutils.preset(preset, **changes), folder, **more
        )
        for name, (preset, changes) in RUNS.items()
    }
    trainers["own"] = lambda folder, **more: sgnutils.train(own_settings(), folder, **more)
    trainers["pole"] = lambda folder, **more: rl.train(
        rl.GymTask("CartPole-v1"), rl.PPOSettings(**POLE), folder, **more
    )
    for name, train in trainers.items():
        train(pack / name, progress=False)
        with contextlib.suppress(KeyboardInterrupt):
            train(pack / f"half-{name}", progress=False, on_checkpoint=stop)
    home = house.House("alder")
    home.add("apple", on=home.find("dining table")[0])
    for action in ("look-left", "move-forward", "look-down"):
        home.act(action)
    house.save_recording(home, pack / "recording.json")
    (pack / "house-state.json").write_text(json.dumps(home.state()))
    shutil.copy(DATA / "house/houses/alder.yaml", pack / "house.yaml")
    shutil.copy(DATA / "text_game/worlds/home.yaml", pack / "world.yaml")
    for name in ("paper-easy-sparse", "paper-easy-sparse-7m"):  # as `make reproduce` wrote them
        shutil.copytree(DATA / "runs" / name / "seed-0", pack / "data/runs" / name / "seed-0")
    (pack / "data/toys").mkdir()
    shutil.copy(DATA / "toys/lines-superlative-seed-0.json", pack / "data/toys")
    shutil.copy(DATA.parent / "sgnutils/models/paper.py", pack / "my_network.py")
    shutil.make_archive(out / "3829d1a", "zip", pack)
    agents = sorted(file.stem for file in DATA.rglob("*.pt"))
    lines = ",\n".join(f'"{name}": {json.dumps(outputs(name))}' for name in agents)
    (out / "outputs.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(Path(sys.argv[1]))
