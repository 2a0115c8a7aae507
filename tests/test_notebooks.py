import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
def test_it_runs_alone_at_a_small_size_with_its_solutions(path, tmp_path):
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(shutil.copy(path, tmp_path / "notebooks"), as_version=4)
    (settings,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    assert "SMALL = False" in settings.source
    settings.source = settings.source.replace("SMALL = False", "SMALL = True")
    solutions = re.findall(r"```python\n(.*?)```", notebook.cells[-1].source, re.DOTALL)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    twice = [source for source in code for _ in range(2)]  # as a reader may run any cell
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in twice + solutions]
    NotebookClient(
        notebook, timeout=300, resources={"metadata": {"path": tmp_path / "notebooks"}}
    ).execute()


@each_notebook
def test_it_is_saved_from_one_clean_run(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert "widgets" not in nbformat.read(path, as_version=4).metadata  # it breaks GitHub's view
    assert any("image/png" in output.get("data", {}) for output in outputs)
