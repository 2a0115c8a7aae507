import itertools
import math
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from sgnutils import generate_episodes
from sgnutils.task.episodes import Episode
from sgnutils.task.render import make_renderer
from sgnutils.task.room import COLORS, SHAPES
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import World

HUES = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "yellow": (1, 1, 0),
    "purple": (0.58, 0.2, 1),
    "gray": (1, 1, 1),
}


@pytest.fixture(params=["fast", "miniworld"])
def renderer(request):
    if request.param == "miniworld":
        request.getfixturevalue("opengl")
    return request.param


def draw(episodes, renderer="fast", **settings):
    settings = TaskSettings(**settings)
    world = World.of(settings, episodes)
    return make_renderer(renderer, settings).render(world, np.arange(len(episodes)))


def alone(shape, color="red", height=2.0, distance=4.0):
    return Episode.from_dict(
        {
            "instruction": f"go to the {shape}",
            "agent": {"x": 1, "z": 5, "heading": 0},
            "objects": [
                {"shape": shape, "color": color, "height": height, "x": 1 + distance, "z": 5}
            ],
        }
    )


@pytest.mark.parametrize(("shape", "color"), list(itertools.product(SHAPES, COLORS)))
def test_objects_have_their_named_colour(renderer, shape, color):
    pixel = draw([alone(shape, color)], renderer)[0][0, 36, 40]
    assert pixel / pixel.max() == pytest.approx(HUES[color], abs=0.03)


@pytest.mark.parametrize("shape", SHAPES)
def test_brightness_does_not_give_height_away(renderer, shape):
    images, _ = draw([alone(shape, height=1.0), alone(shape, height=2.0)], renderer)
    small, large = (np.median(image[image[..., 1] == 0][:, 0]) for image in images)
    assert small == pytest.approx(large, rel=0.1)


def test_a_box_covers_the_pixels_that_perspective_predicts():
    focal, front = 30 / math.tan(math.radians(30)), 4 - 0.7
    rows, columns = np.nonzero(draw([alone("box")])[1][0] == 0)
    assert (rows.min(), rows.max() + 1) == (
        round(30 - focal * 0.5 / front),
        round(30 + focal * 1.5 / front),
    )
    assert (columns.min(), columns.max() + 1) == (
        round(40 - focal * 0.7 / front),
        round(40 + focal * 0.7 / front),
    )


def test_masks_follow_occlusion(room):
    room["objects"][0] |= {"x": 4.0, "z": 4.0, "height": 1.2}
    images, masks = draw([Episode.from_dict(room)])
    assert masks[0, 38, 40] == 0 and images[0, 38, 40, 2] == 0  # red in front
    assert masks[0, 31, 40] == 1 and images[0, 31, 40, 0] == 0  # blue above it
    assert masks[0, 5, 5] == -1


def test_anti_aliasing_shows_less_than_a_pixel():
    heights = [1.6, 1.62, 1.64, 1.66]  # 0.15 pixels apart
    images, _ = draw([alone("barrel", height=height, distance=7) for height in heights])
    green = images[:, :31, 40, 1].sum(axis=1).astype(int)
    assert (np.diff(green) < 0).all()


@pytest.mark.parametrize(("width", "height"), [(80, 60), (224, 224), (33, 21)])
def test_the_renderers_agree(opengl, width, height):
    episodes = generate_episodes("easy", 10) + generate_episodes("hard", 40)
    size = {"obs_width": width, "obs_height": height}
    fast, masks = draw(episodes, **size)
    error = np.abs(fast.astype(int) - draw(episodes, "miniworld", **size)[0])
    assert error.mean() < 3 and error[masks >= 0].mean() < 4


def test_miniworld_environments_do_not_disturb_each_other(opengl):
    def film(disturb):
        env = gym.make("SGN-Hard-v0", renderer="miniworld")
        frames = [env.reset(seed=1)[0]["image"]]
        for step in range(4):
            disturb(step)
            frames.append(env.step(0)[0]["image"])
        return np.array(frames)

    def disturb(step):
        other = gym.make("SGN-Easy-v0", renderer="miniworld", obs_width=80 + step % 2)
        other.reset(seed=step)
        other.step(2)
        other.close()
        gym.make("MiniWorld-FourRooms-v0", window_width=8, window_height=8).reset()

    assert np.array_equal(film(lambda step: None), film(disturb))


def test_without_opengl_one_message_names_the_packages():
    program = (
        "import sys; sys.modules['pyglet.gl'] = None\n"
        "import gymnasium, sgnutils; gymnasium.make('SGN-Easy-v0', renderer='miniworld')"
    )
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "libglu1-mesa" in errors.splitlines()[-1] and errors.count("Traceback") == 1


def test_torch_can_train_after_miniworld_has_started(opengl):
    program = (
        "import gymnasium, sgnutils; gymnasium.make('SGN-Easy-v0', renderer='miniworld').reset();"
        "import torch; torch.optim.Adam([torch.zeros(1)]).step()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
