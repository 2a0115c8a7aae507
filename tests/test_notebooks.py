import ast
import os
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from conftest import ROOT
from filelock import FileLock
from nbclient import NotebookClient

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def path(request):
    return request.param


def unpacked_wheel(project, tmp_path_factory):
    """Shared by the workers of one run, so that Numba compiles it only once."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "wheels"
    with FileLock(folder.with_suffix(".lock")):
        if not (built := folder / f"of-{project.name}").exists():
            build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", built]
            subprocess.run(build, cwd=project, check=True)
            zipfile.ZipFile(next(built.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


@pytest.fixture
def installed_wheel(tmp_path_factory):
    return unpacked_wheel(ROOT, tmp_path_factory)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def test_it_runs_in_any_folder_from_the_wheel_and_its_checks_work(path, tmp_path, installed_wheel):
    notebook = nbformat.read(path, as_version=4)
    (settings,) = tagged(notebook, "parameters")
    assert "SMALL = False" in settings.source
    settings.source = settings.source.replace("SMALL = False", "SMALL = True")
    names = [re.match(r"def (\w+)", cell.source)[1] for cell in tagged(notebook, "exercise")]
    assert len(names) == len(tagged(notebook, "solution")) >= 2

    new = nbformat.v4.new_code_cell
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    twice = [new(cell.source, metadata=cell.metadata) for cell in code for _ in range(2)]
    typical = ast.parse((path.parents[1] / "tests/wrong_answers.py").read_text()).body
    wrong = {node.name: ast.unparse(node) for node in typical if hasattr(node, "name")}
    mistakes = [new(f"import math\n{wrong[name]}\ncheck({name})") for name in names]
    solved = [  # as a student would: each solution takes the place of its stub
        new(f"{cell.source}\n{name} = solution\nsolution.__name__ = {name!r}")
        for name, cell in zip(names, tagged(notebook, "solution"), strict=True)
    ]
    trains = [new(cell.source) for cell in tagged(notebook, "trains")]
    faster = new("import gc; gc.set_threshold(50_000)")
    notebook.cells = [
        faster,
        *twice,
        *mistakes,
        *(solved + trains if trains else []),
        where := new("import sgnutils; print(sgnutils.__file__)"),
    ]
    (place := tmp_path / "anywhere").mkdir()
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": place}})
    client.execute(env=os.environ | {"PYTHONPATH": str(installed_wheel)})

    assert printed(where).startswith(str(installed_wheel))
    assert list(tmp_path.iterdir()) == [place]  # it wrote nothing above its own folder
    assert all(printed(cell).startswith("To do") for cell in tagged(notebook, "exercise"))
    for cell in tagged(notebook, "solution"):
        verdict, *result = printed(cell).splitlines()
        assert verdict.startswith("Correct") and result, verdict
    assert all("Using your" in printed(c) and "Using our" not in printed(c) for c in trains)
    assert all(printed(cell).startswith("Using our") for cell in tagged(notebook, "trains"))
    for cell in mistakes:
        assert re.fullmatch(r"Not yet: .* gave .*, not .*\nHint: .+\n", printed(cell))


def test_it_is_short_and_its_solutions_are_folded(path):
    cells = nbformat.read(path, as_version=4).cells
    prose = [cell for cell in cells if cell.cell_type == "markdown"]
    assert sum(len(cell.source.split()) for cell in prose) < 2000
    (start,) = (n for n, cell in enumerate(cells) if cell.source.startswith("## Solutions"))
    assert cells[start].metadata["jp-MarkdownHeadingCollapsed"]
    assert not any("solution" in cell.metadata.get("tags", []) for cell in cells[:start])
    assert cells[-1].source.startswith("## Next")  # Run All unfolds the section of the last cell


def test_the_glossary_has_the_terms_that_the_notebooks_teach():
    cells = [cell for path in NOTEBOOKS for cell in nbformat.read(path, as_version=4).cells]
    taught = " ".join(cell.source for cell in cells if cell.cell_type == "markdown")
    glossary = (ROOT / "docs/glossary.md").read_text("utf-8")
    terms = "TD error,policy gradient,Markov,behaviour cloning,DAgger,auxiliary loss,saliency"
    for term in [*terms.split(","), "confidence interval"]:
        assert term in taught and term in glossary, term


def test_it_is_saved_from_one_clean_run(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert "widgets" not in nbformat.read(path, as_version=4).metadata  # it breaks GitHub's view
    assert any("image/png" in output.get("data", {}) for output in outputs)
