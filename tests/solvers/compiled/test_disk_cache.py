import runpy
import tempfile
from pathlib import Path

import numba
import pytest

from minerisk import solvers
from minerisk.solvers.compiled import disk_cache

PLACES = ["given", "install", "user"]


@pytest.mark.parametrize("forbidden", range(4))
def test_the_cache_goes_to_the_first_folder_that_can_be_written_to(
    tmp_path, monkeypatch, forbidden
):
    source = tmp_path / "install" / "solver.py"
    source.parent.mkdir()
    source.write_bytes(b"def double(x):\n    return 2 * x\n")
    touch, temporary = Path.touch, tempfile.TemporaryFile

    def is_forbidden(path):
        return Path(path).relative_to(tmp_path).parts[0] in PLACES[:forbidden]

    def guarded_touch(path):
        if is_forbidden(path):
            raise PermissionError
        touch(path)

    def numbas_trial(dir):
        assert not is_forbidden(dir), "on Windows, this would hang"
        return temporary(dir=dir)

    monkeypatch.setattr(Path, "touch", guarded_touch)
    monkeypatch.setattr(tempfile, "TemporaryFile", numbas_trial)
    monkeypatch.setattr(disk_cache, "user_cache_path", lambda *_, **__: tmp_path / "user")
    monkeypatch.setattr(numba.config, "CACHE_DIR", given := str(tmp_path / "given"))
    double = disk_cache.cached_njit()(runpy.run_path(str(source))["double"])
    assert given == numba.config.CACHE_DIR
    assert double(21) == 42
    used = [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbi")]
    assert used == PLACES[forbidden : forbidden + 1]


def test_no_solver_leaves_the_choice_of_folder_to_numba():
    sources = Path(solvers.__file__).parents[1].rglob("*.py")
    assert [path.name for path in sources if b"cache=True" in path.read_bytes()] == []
