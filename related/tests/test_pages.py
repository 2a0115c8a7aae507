"""The notebooks, the manual and the figures pass the main project's checks."""

import tomllib

import pytest
from conftest import ROOT
from test_docs import examples_of, run_examples, test_the_files_that_a_page_names_exist  # noqa: F401
from test_notebooks import (  # noqa: F401
    test_it_is_saved_from_one_clean_run,
    test_it_is_short_and_its_solutions_are_folded,
    unpacked_wheel,
)
from test_notebooks import (  # noqa: F401
    test_it_runs_in_any_folder_from_the_wheel_and_its_checks_work as test_a_notebook_runs,
)

import sgnutils

from .conftest import require_what_it_needs

RELATED = ROOT / "related"
PAGES = [RELATED / "README.md", *sorted(RELATED.glob("docs/*.md"))]


@pytest.fixture(params=sorted(RELATED.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture(params=PAGES, ids=lambda page: page.stem)
def page(request):
    return request.param


@pytest.fixture
def installed_wheel(path, tmp_path_factory, request):
    require_what_it_needs(path.stem, request)
    unpacked_wheel(ROOT, tmp_path_factory)
    return unpacked_wheel(RELATED, tmp_path_factory)


@pytest.mark.parametrize("manual", [*filter(examples_of, PAGES)], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(manual, tmp_path, monkeypatch, request):
    require_what_it_needs(manual.stem, request)
    monkeypatch.chdir(tmp_path)
    run_examples(manual)


def test_it_is_released_with_the_sgnutils_that_it_stands_on():
    project = tomllib.loads((RELATED / "pyproject.toml").read_text("utf-8"))["project"]
    assert f"sgnutils=={sgnutils.__version__}" in project["dependencies"]
    assert project["version"] == sgnutils.__version__
