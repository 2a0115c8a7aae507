import runpy

import nbformat
import pytest
from conftest import ROOT

write = runpy.run_path(str(ROOT / "docs/handout.py"))["main"]


def test_it_has_the_exercises_the_wheel_and_badges_but_no_solutions(tmp_path):
    write(out := tmp_path / "course", "https://github.com/teacher/rl.git")
    (wheel,) = out.glob("*.whl")
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        install, title, *cells = nbformat.read(out / path.name, as_version=4).cells
        assert install.source.endswith(f'@ https://github.com/teacher/rl/raw/main/{wheel.name}"')
        assert title.source.endswith(f"/github/teacher/rl/blob/main/{path.name})")
        text = "\n".join(cell.source for cell in cells)
        assert "raise NotImplementedError" in text and cells[-1].source.startswith("## Next")
        assert not [word for word in ("def solution", "## Solutions", "](../") if word in text]
        assert not any(cell.get("outputs") for cell in cells)


def test_it_replaces_nothing_and_names_a_wrong_address(tmp_path):
    with pytest.raises(SystemExit, match="exists already"):
        write(tmp_path)
    with pytest.raises(SystemExit, match="not https://example.org/rl"):
        write(tmp_path / "new", "https://example.org/rl")
