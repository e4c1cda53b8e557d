import io
import json
import pickle
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk import InputError
from minerisk.tables.table import Upload
from minerisk.workflow.methods import METHODS
from minerisk.workflow.persistence import load
from minerisk.workflow.persistence.codec import VERSION

OPTIONS = {"target": "risk", "grades": "low,mid,high"}


@pytest.fixture(scope="module")
def model(past_sites):
    return minerisk.train(past_sites, **OPTIONS)


def rewritten(model, change):
    with ZipFile(io.BytesIO(model.to_bytes())) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(parts["model.json"])
    change(header, parts)
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in (parts | {"model.json": json.dumps(header)}).items():
            archive.writestr(name, content)
    return Upload("site.model", packed.getvalue())


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_saved_and_loaded_model_gives_identical_output(past_sites, tmp_path, method):
    grouped = past_sites.assign(mine=np.arange(len(past_sites)) % 2)
    trained = minerisk.train(grouped, method=method, group="mine", output=tmp_path / "m", **OPTIONS)
    loaded = minerisk.load(tmp_path / "m")
    graded = [each.grade(past_sites, similar=2) for each in (trained, loaded)]
    pd.testing.assert_frame_equal(*graded, check_exact=True)
    assert (loaded.summary, loaded.sha256) == (trained.summary, trained.sha256)
    assert loaded.to_bytes() == trained.to_bytes()


@pytest.mark.slow
def test_a_damaged_file_is_refused_or_grades_as_before(model, past_sites):
    rng, whole, expected = np.random.default_rng(0), model.to_bytes(), model.grade(past_sites[:5])
    refused = 0
    for trial in range(400):
        content = bytearray(whole)
        # Half of the damage falls on the zip's directory, which no checksum covers.
        at = rng.integers(len(whole) - 2500 if trial % 2 else 0, len(whole))
        content[at : at + rng.choice([1, 1, 50, len(whole)])] = rng.bytes(rng.choice([0, 1, 1]))
        try:
            damaged = minerisk.load(Upload("site.model", bytes(content)))
        except InputError as error:
            assert "site.model" in str(error)
            refused += 1
        else:
            pd.testing.assert_frame_equal(damaged.grade(past_sites[:5]), expected)
    assert refused > 300


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_code_from_a_file_runs(model, tmp_path):
    trap = Trap(tmp_path / "ran")

    def plant(_, parts):
        array = io.BytesIO()
        np.save(array, np.array([trap]), allow_pickle=True)
        parts["arrays/0.npy"] = array.getvalue()

    foreign_class = rewritten(
        model, lambda header, _: header["grader"].update({"tag": "subprocess.Popen"})
    )
    for file in (Upload("site.model", pickle.dumps(trap)), rewritten(model, plant), foreign_class):
        with pytest.raises(InputError, match="not a minerisk model file, or is damaged"):
            minerisk.load(file)
    assert not trap.path.exists()


def test_a_newer_or_oversized_file_is_refused_with_its_cause(model, monkeypatch):
    with pytest.raises(InputError, match="newer minerisk"):
        minerisk.load(rewritten(model, lambda header, _: header.update(version=VERSION + 1)))
    monkeypatch.setattr(load, "MAX_MODEL_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacks to more than"):
        minerisk.load(rewritten(model, lambda _, parts: parts.update(padding=bytes(10**6))))
