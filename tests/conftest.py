import gc
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import torch
from gymnasium.vector import VectorEnv

import sgnutils
from sgnutils import registry, storage
from sgnutils.files import DATA, write_atomically
from sgnutils.models import pretrained
from sgnutils.rl.checkpoints import read_checkpoint
from sgnutils.rl.run import make_learner
from sgnutils.source import LIBRARY, Source
from sgnutils.task.envs import SGNVectorEnv
from sgnutils.task.render.reference import MiniworldRenderer, OpenGLUnavailable

ROOT = Path(__file__).parents[1]

torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"  # for notebook kernels, whose threads would wait on a busy core


gc.set_threshold(50_000)  # torch and matplotlib make so many objects that collecting them is slow


def pytest_collection_modifyitems(items):
    """Each of the two workers starts with half of the long tests, so that neither ends alone."""
    long = [item for item in items if "notebook" in item.nodeid or "test_figures" in item.nodeid]
    rest = [item for item in items if item not in long]
    middle = len(rest) // 2
    items[:] = long[::2] + rest[:middle] + long[1::2] + rest[middle:]


def learner_for(settings):
    return make_learner(registry.task(settings.task_name), settings)


def weights(checkpoint):
    return torch.cat(
        [weight.flatten() for weight in read_checkpoint(checkpoint)["policy"].values()]
    )


def interrupt(curve):
    raise KeyboardInterrupt


def must_not_train(curve):
    pytest.fail("a stored run was trained again")


def unpacked(run, folder):
    """A shipped run, as ordinary files."""
    for file in storage.find(DATA / "runs" / run, "*.*"):
        write_atomically(folder / file.name, storage.read_bytes(file))
    return folder


def compile_latex(pieces, folder):
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    text = "\n\n".join([preamble, *pieces, r"\end{document}"])
    (folder / "all.tex").write_text(text, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "all.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True)
    assert pieces and run.returncode == 0, run.stdout[-2000:]


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.fixture(autouse=True, scope="module")
def the_library_never_patches_itself():
    """Or else training would be refused for no reason."""
    yield
    assert not LIBRARY.patches()


@pytest.fixture
def patch(monkeypatch):
    """Sets an attribute of the library, which then trains all the same."""
    monkeypatch.setattr(Source, "require_as_on_disk", lambda *_: None)
    return monkeypatch.setattr


@pytest.fixture(scope="session")
def opengl():
    try:
        MiniworldRenderer(80, 60)
    except OpenGLUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def hub():
    try:
        pretrained.sentence_vectors(["box"])
        pretrained.resnet_weights()
    except pretrained.PretrainedUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def room():
    """Facing a tall blue box 7 m ahead, with a short red one to its left."""
    return {
        "instruction": "go to the tallest box",
        "agent": {"x": 1.0, "z": 4.0, "heading": 0.0},
        "objects": [
            {"shape": "box", "color": "red", "height": 0.75, "x": 8.0, "z": 2.0},
            {"shape": "box", "color": "blue", "height": 1.5, "x": 8.0, "z": 4.0},
        ],
    }


@pytest.fixture
def tiny():
    """The supervised recipe, cut down to three checkpoints of two updates."""
    return sgnutils.preset(
        "quick",
        num_envs=8,
        rollout_steps=8,
        minibatches=2,
        max_steps=6,
        total_steps=384,
        checkpoint_steps=128,
        validation_episodes=8,
        warmup_share=0.5,
        threads=1,
        device="cpu",
    )


CELL = """
from torch import nn
class Mine(nn.Module):
    def __init__(self, sentence_size, channels):
        super().__init__()
        self.noise = nn.Dropout(0.5)
    def forward(self, maps, sentence):
        return self.noise(maps.relu()) * 2.0
"""


def run_cell(source):
    """The class that a notebook's cell defines."""
    exec(source, names := {"__name__": "__main__"})
    return names["Mine"]


@pytest.fixture
def quickly_tested(tiny, room):
    return tiny.replace(test=[room, room | {"instruction": "go to the red box"}])


class Sealed(VectorEnv):
    """Passes on observations, rewards and episode ends. The simulator is out of reach."""

    def __init__(self, *given, **named):
        envs = SGNVectorEnv(*given, **named)
        for name in ["num_envs", "metadata", "single_observation_space", "single_action_space"]:
            setattr(self, name, getattr(envs, name))

        def step(actions):
            *results, info = envs.step(actions)
            return *results, {key: info[key] for key in ["final_obs"] if key in info}

        self.reset, self.step = lambda **given: (envs.reset(**given)[0], {}), step
