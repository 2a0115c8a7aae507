"""An edit from a cell takes full effect, or is refused."""

import os
import pickle
import subprocess
import sys

import pytest

from sgnutils import edits
from sgnutils.task import generator, room, world
from sgnutils.training import hindsight, room_task


@pytest.mark.parametrize(
    ("module", "name"),
    [(room, "AGENT_RADIUS"), (room, "VERTICAL_VIEW"), (world, "move"), (hindsight, "VOCABULARY")],
)
def test_what_is_built_into_other_code_is_refused(module, name):
    with pytest.raises(AttributeError, match=f"{name} is built into.*edit sgnutils/task/"):
        setattr(module, name, 2.0)
    assert not edits.patches()


def test_an_edit_reaches_the_modules_that_imported_the_name(monkeypatch):
    monkeypatch.setattr(hindsight, "Hindsight", dict)
    assert room_task.Hindsight is dict
    assert pickle.loads(pickle.dumps(generator)) is generator


def test_a_cut_cache_file_is_made_again(tmp_path):
    program = "from sgnutils.task.world import inside_walls; assert inside_walls(5.0, 5.0)"
    own = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for cut in ("", "*.nbi", "*.nbc"):
        for file in tmp_path.rglob(cut) if cut else ():
            file.write_bytes(file.read_bytes()[:20])
        subprocess.run([sys.executable, "-c", program], env=own, check=True)
        assert all(file.stat().st_size > 20 for file in tmp_path.rglob("*.nb?"))
