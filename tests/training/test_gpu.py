"""The GPU path. All but the last tests run its code on the CPU; those need a card."""

import os
from types import SimpleNamespace

import numba
import numpy as np
import pytest
import torch

import sgnutils
from sgnutils.models import encoders, half_precision, paper
from sgnutils.task.render.fast import FastRenderer
from sgnutils.task.render.one_column import paint_column
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import World
from sgnutils.training import gpu_frames
from sgnutils.training.gpu_frames import GPURenderer

CPU = torch.device("cpu")
with_a_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs an NVIDIA GPU")


@numba.njit
def every_thread(threads, arguments):
    for thread in range(threads + 100, -1, -1):  # the last block has spare threads
        paint_column(thread, *arguments)


def as_arrays(arguments):
    return tuple(each.numpy() if torch.is_tensor(each) else each for each in arguments)


def launch_on_the_cpu(_, threads, *arguments):
    every_thread(threads, as_arrays(arguments))


@pytest.fixture
def world():
    return World.of(TaskSettings(), sgnutils.load_episodes("hard-validation")[:60])


@pytest.mark.parametrize("size", [(224, 224), (37, 23)])
def test_the_threads_draw_the_fast_renderers_pixels(world, size, monkeypatch):
    monkeypatch.setattr(GPURenderer, "launch", launch_on_the_cpu)
    rooms = np.arange(59, 0, -2)
    drawn, _ = GPURenderer(*size, CPU).render(world, rooms)
    assert np.array_equal(drawn, FastRenderer(*size).render(world, rooms)[0])


def test_the_kernel_compiles_for_an_old_card(world, monkeypatch):
    if not os.environ.get("CI"):
        pytest.importorskip("numba_cuda")
    from numba import cuda

    card = SimpleNamespace(compute_capability=(7, 5))
    monkeypatch.setattr(cuda.dispatcher, "get_current_device", lambda: card)
    launches = []
    monkeypatch.setattr(GPURenderer, "launch", lambda _, __, *given: launches.append(given))
    GPURenderer(8, 8, CPU).render(world, np.arange(2))
    types = tuple(map(numba.typeof, as_arrays(launches[0])))
    ptx, _ = cuda.compile_ptx(
        gpu_frames.kernel().py_func, types, cc=(7, 5), device=False, abi="numba"
    )
    assert ".entry" in ptx and "sm_75" in ptx and "NRT_" not in ptx  # it allocates nothing


class Counting(paper.PaperNetwork):
    """A user's own network, which reads the odometry."""

    def forward(self, observation, first, memory):
        outputs = super().forward(observation, first, memory)
        return outputs._replace(value=outputs.value + observation["odometry"].sum(dim=2))


@pytest.mark.parametrize("changes", [{}, {"architecture": Counting}])
def test_a_run_on_tensors_equals_the_ordinary_one(changes, tmp_path, patch):
    short = dict(total_steps=512, num_envs=8, max_steps=7, validation_episodes=4, device="cpu")
    settings = sgnutils.preset("paper-hard-dense", **short, **changes)
    ordinary = sgnutils.train(settings, tmp_path / "arrays", progress=False)
    launches = []
    patch(GPURenderer, "launch", lambda *given: launches.append(launch_on_the_cpu(*given)))
    patch(gpu_frames, "is_usable", lambda _: True)
    on_tensors = sgnutils.train(settings, tmp_path / "tensors", progress=False)
    assert len(launches) > 64
    torch.testing.assert_close(
        on_tensors.policy.state_dict(), ordinary.policy.state_dict(), rtol=0, atol=0
    )


def test_what_is_missing_is_named(monkeypatch):
    assert gpu_frames.obstacle(CPU) == "it needs an NVIDIA GPU"

    def without_the_extra(*_):
        raise ModuleNotFoundError(name="numba_cuda")

    monkeypatch.setattr(gpu_frames, "GPURenderer", without_the_extra)
    with pytest.warns(UserWarning, match=r"numba_cuda is not installed: pip install .*\[gpu\]"):
        assert not gpu_frames.is_usable(torch.device("cuda"))


@pytest.mark.parametrize(("dtype", "error"), [(torch.bfloat16, 0.15), (torch.float16, 0.05)])
@pytest.mark.parametrize("width", [48, 50])  # whole blocks of pixels, and not
def test_half_precision_gives_nearly_the_same_maps_and_gradients(world, dtype, error, width):
    torch.manual_seed(0)
    vision = paper.Convolutions(sgnutils.preset("paper-224", obs_width=width, obs_height=48))
    images = torch.from_numpy(FastRenderer(width, 48).render(world, np.arange(6))[0])
    scaling = encoders.PIXEL_MEAN, encoders.PIXEL_SPREAD
    exact, rough = vision(images), half_precision.convolve(images, vision.convs, *scaling, dtype)
    tiny = 1e-9 * torch.randn_like(exact)  # far below the smallest float16
    found = [
        (maps, *torch.autograd.grad(maps, [*vision.parameters()], tiny)) for maps in (exact, rough)
    ]
    assert all(
        (ours - true).norm() < error * true.norm() for true, ours in zip(*found, strict=True)
    )


@with_a_card
def test_a_card_draws_the_same_rooms():
    assert gpu_frames.obstacle(torch.device("cuda", 0)) == ""


@with_a_card
@pytest.mark.filterwarnings("error:.*drawn on the CPU")
def test_a_card_trains_the_papers_network_and_plays_it_as_the_cpu_does(tmp_path):
    settings = sgnutils.preset("paper-224", total_steps=50_000, num_envs=128, device="cuda")
    assert sgnutils.train(settings, tmp_path, progress=False).curve.steps.max() >= 50_000
    agent = sgnutils.load_agent("paper-224", device="cuda")
    assert (
        sgnutils.evaluate(agent, sgnutils.load_episodes("easy-validation")[:200]).success.mean()
        > 0.9
    )
