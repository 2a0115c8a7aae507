"""Write the notebooks without their solutions, beside a wheel: python docs/handout.py --help"""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
import tyro
from nbconvert.preprocessors import ClearOutputPreprocessor, TagRemovePreprocessor

ROOT = Path(__file__).parents[1]
_BADGE = "[![Open in Colab](https://colab.research.google.com/assets/colab-badge.svg)]"
_LINK_INTO_THE_PROJECT = re.compile(r"\[([^\[\]]+)\]\(\.\./[^)]*\)")


def _for_students(notebook: Any, wheel: str) -> Any:
    in_solutions = False
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _LINK_INTO_THE_PROJECT.sub(r"\1", cell.source)
            if cell.source.startswith("## "):
                in_solutions = cell.source.startswith("## Solutions")
        if in_solutions:
            cell.metadata["tags"] = ["solution"]
    for step in (TagRemovePreprocessor(remove_cell_tags={"solution"}), ClearOutputPreprocessor()):
        notebook, _ = step.preprocess(notebook, {})
    extra = (
        "[pretrained]"
        if any("Pretrained" in c.source for c in notebook.cells if c.cell_type == "code")
        else ""
    )
    wanted = f"sgnutils{extra} @ {wheel}" if "://" in wheel else f"./{wheel}{extra}"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f'%pip install -q "{wanted}"'))
    return notebook


def main(out: Path = Path("handout"), repository: str = "", branch: str = "main") -> None:
    """The notebooks run as they are on Colab or a JupyterHub.

    Args:
        out: a new folder.
        repository: the public GitHub repository at whose top you will put that folder's files,
            as in https://github.com/NAME/COURSE. It adds "Open in Colab" badges.
        branch: of that repository.
    """
    found = re.fullmatch(r"(?:https://)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?", repository)
    if repository and not found:
        sys.exit(f"Colab needs an address such as https://github.com/NAME/COURSE, not {repository}")
    if out.exists():
        sys.exit(f"{out} exists already: name another folder, or delete it")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(out.resolve())]
    subprocess.run(build, cwd=ROOT, check=True)
    wheel = next(out.glob("*.whl")).name
    if found:
        wheel = f"https://github.com/{found[1]}/raw/{branch}/{wheel}"
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        notebook = _for_students(nbformat.read(path, as_version=4), wheel)
        if found:
            address = (
                f"https://colab.research.google.com/github/{found[1]}/blob/{branch}/{path.name}"
            )
            notebook.cells[1].source += f"\n\n{_BADGE}({address})"
        nbformat.write(notebook, out / path.name)
    print(f"The handout is in {out}")


if __name__ == "__main__":
    tyro.cli(main)
