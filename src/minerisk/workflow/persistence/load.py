"""Opening a model file, or saying why it cannot be opened."""

import hashlib
import io
import json
from os import PathLike
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from minerisk.messages import InputError
from minerisk.tables.table import Upload
from minerisk.utils.files import check_unpacked
from minerisk.workflow.model import Model
from minerisk.workflow.persistence.codec import FORMAT, HEADER, VERSION, Contents, unpack

MAX_MODEL_BYTES = 500_000_000
MAX_HEADER_BYTES = 30_000_000


def load(source: str | PathLike[str] | Upload) -> Model:
    """Open a saved model. No code from the file is run."""
    file = source if isinstance(source, Upload) else _read(Path(source))
    try:
        contents = _open(file)
    except InputError:
        raise
    # Damage surfaces as an error of zipfile, zlib, json, NumPy, pydantic or the trial grading.
    except Exception as error:
        raise InputError(
            "{name} is not a minerisk model file, or is damaged. Copy it again, or train again.",
            name=file.name,
        ) from error
    return Model(*contents, name=file.name, file_sha256=hashlib.sha256(file.data).hexdigest())


def _read(path: Path) -> Upload:
    try:
        if path.stat().st_size > MAX_MODEL_BYTES or not path.is_file():
            raise InputError(
                "{name} is not a model file of at most {limit} MB.",
                name=path,
                limit=MAX_MODEL_BYTES // 10**6,
            )
        return Upload(str(path), path.read_bytes())
    except OSError as error:
        raise InputError(
            "Cannot read {name}: {cause}.", name=path, cause=error.strerror or error
        ) from error


def _open(file: Upload) -> Contents:
    with ZipFile(io.BytesIO(file.data)) as archive:
        check_unpacked(archive, file.name, MAX_MODEL_BYTES)
        if archive.getinfo(HEADER).file_size > MAX_HEADER_BYTES:
            raise ValueError("The header is too large.")
        header = json.loads(archive.read(HEADER))
        if header["format"] != FORMAT or header["version"] < 1:
            raise ValueError("Another format.")
        if header["version"] > VERSION:
            raise InputError(
                "{name} was saved by a newer minerisk (format {found}; this one reads up to "
                "{known}). Update minerisk.",
                name=file.name,
                found=header["version"],
                known=VERSION,
            )
        contents = unpack(header, archive)
    judge = contents.judge
    trial = judge(judge.experience.cases[:2]).probabilities
    names = [factor.name for factor in contents.factors]
    if not np.allclose(trial.sum(axis=1), 1) or names != judge.encoding.names:
        raise ValueError("The parts do not fit together.")
    return contents
