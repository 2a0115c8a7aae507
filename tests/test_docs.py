"""The Python examples of the README and the manual run, with short presets."""

import re
import sys
import types

import gymnasium as gym
import pytest
from conftest import ROOT

import sgnutils
from sgnutils.training.presets import PRESETS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_of(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)


def run_examples(page):
    names = {"gym": gym, "sgnutils": sgnutils}  # as the README imports them
    for example in examples_of(page):
        exec(example.replace("100_000", "512").replace("(0, 1, 2)", "(0,)"), names)
    assert len(names) > 3


def redness(task, model):
    """In place of SigLIP, whose download is large."""
    return lambda images, candidate_labels: [[{"score": i.getpixel((9, 130))[0]}] for i in images]


@pytest.mark.parametrize("manual", [*filter(examples_of, PAGES)], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(manual, room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    short = dict(total_steps=64, num_envs=8, max_steps=4, validation_episodes=4, test=[room])
    for name in (name for name in PRESETS if name.endswith("quick")):
        monkeypatch.setitem(PRESETS, name, PRESETS[name].replace(**short))
    monkeypatch.setitem(sys.modules, "transformers", types.SimpleNamespace(pipeline=redness))
    run_examples(manual)


@pytest.fixture(params=[*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def page(request):
    return request.param


def test_the_files_that_a_page_names_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    named = [ROOT / path for path in re.findall(r"`((?:sgnutils|tests|related)/[\w/.]+)`", text)]
    assert not [path for path in links + named if not path.exists()]


def test_links_to_sections_need_no_punctuation():
    """GitHub drops it from an anchor, where JupyterLab and the site keep it."""
    patterns = "notebooks/*.ipynb", "related/notebooks/*.ipynb", "related/docs/*.md"
    for path in [*PAGES, *(path for pattern in patterns for path in ROOT.glob(pattern))]:
        for anchor in re.findall(r"\]\((?!http)[^)#]*#([^)]+)\)", path.read_text("utf-8")):
            assert re.fullmatch(r"[\w-]+", anchor), path
