"""The Python examples of the README and the manual run, with short presets."""

import re

import gymnasium as gym
import pytest
from conftest import ROOT

import sgnutils
from sgnutils.training.presets import PRESETS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {p.stem: re.findall(r"```python\n(.*?)```", p.read_text("utf-8"), re.S) for p in PAGES}
NEEDS = {
    "doom": "doom_data",
    "lilgym": "lilgym_data",
    "house": "opengl",
    "household_tasks": "opengl",
}


@pytest.mark.parametrize("page", [page for page, examples in EXAMPLES.items() if examples])
def test_the_examples_of_a_page_run(page, room, tmp_path, monkeypatch, request):
    if page in NEEDS:
        request.getfixturevalue(NEEDS[page])
    monkeypatch.chdir(tmp_path)
    short = dict(total_steps=64, num_envs=8, max_steps=4, validation_episodes=4, test=[room])
    for name in (name for name in PRESETS if name.endswith("quick")):
        monkeypatch.setitem(PRESETS, name, PRESETS[name].replace(**short))
    names = {"gym": gym, "sgnutils": sgnutils}  # as the README imports them
    for example in EXAMPLES[page]:
        exec(example.replace("100_000", "512").replace("(0, 1, 2)", "(0,)"), names)
    assert len(names) > 3


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_the_files_that_a_page_names_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    named = [ROOT / path for path in re.findall(r"`((?:sgnutils|tests)/[\w/.]+)`", text)]
    assert not [path for path in links + named if not path.exists()]


def test_links_to_sections_need_no_punctuation():
    """GitHub drops it from an anchor, where JupyterLab and the site keep it."""
    for path in [*PAGES, *(ROOT / "notebooks").glob("*.ipynb"), *ROOT.glob("notebooks/*/*.ipynb")]:
        for anchor in re.findall(r"\]\((?!http)[^)#]*#([^)]+)\)", path.read_text("utf-8")):
            assert re.fullmatch(r"[\w-]+", anchor), path
