"""Opening a model file, or saying why it cannot be opened."""

import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from pydantic import ValidationError

from minerisk.forecasting.forecaster import Forecaster
from minerisk.grading.fitted import FittedGrader
from minerisk.messages import InputError
from minerisk.tables.schema.factors import formulas_of
from minerisk.tables.table import Upload
from minerisk.utils.files import check_unpacked, read_errors_explained
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.forecasts.summaries import ForecastSummary
from minerisk.workflow.model import Model
from minerisk.workflow.persistence.codec import FORMAT, HEADER, VERSION, Contents, unpack
from minerisk.workflow.persistence.migrations import Header, migrate
from minerisk.workflow.results.summaries import TrainSummary

MAX_MODEL_BYTES = 500_000_000
MAX_HEADER_BYTES = 30_000_000


def load(source: str | PathLike[str] | Upload) -> Model | ForecastModel:
    """Open a model that this or any earlier release saved. No code from the file is run.

    Parameters
    ----------
    source : path
        A file from ``train``, ``forecast`` or ``Model.save``.

    Returns
    -------
    Model or ForecastModel

    Examples
    --------
    >>> model = minerisk.load("minerisk-demo/goaf.model")
    >>> model.grades
    ['1', '2', '3']
    """
    file = source if isinstance(source, Upload) else _read(Path(source))
    damaged = InputError(
        "{name} is not a minerisk model file, or is damaged. Copy it again, or train again.",
        name=file.name,
    )
    with _failing_as(damaged), ZipFile(io.BytesIO(file.data)) as archive:
        header = _header(archive, file.name)
        not_migrated = InputError(
            "{name} is whole, but could not be converted from format {found}. Keep the file: the "
            "minerisk that saved it still opens it. Please report this fault.",
            name=file.name,
            found=header["version"],
        )
        with _failing_as(damaged if header["version"] == VERSION else not_migrated):
            model = _tried(unpack(migrate(header), archive))
    model.name, model.file_sha256 = file.name, hashlib.sha256(file.data).hexdigest()
    return model


def load_site_model(source: str | PathLike[str] | Upload) -> Model:
    """As ``load``, for a job that grades sites."""
    model = load(source)
    if isinstance(model, ForecastModel):
        raise InputError(
            "{name} forecasts a sensor from its log, and does not grade sites. Use it with "
            "`minerisk grade`, `minerisk check` or `minerisk watch`.",
            name=model.name,
        )
    return model


@contextmanager
def _failing_as(refusal: InputError) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    # The error may come from zipfile, zlib, json, NumPy, pydantic or the trial grading.
    except Exception as error:
        # A formula that pydantic refused has a message of its own.
        faults = error.errors() if isinstance(error, ValidationError) else []
        causes = (fault.get("ctx", {}).get("error") for fault in faults)
        raise next((own for own in causes if isinstance(own, InputError)), refusal) from error


def _read(path: Path) -> Upload:
    with read_errors_explained(path):
        if path.stat().st_size > MAX_MODEL_BYTES or not path.is_file():
            raise InputError(
                "{name} is not a model file of at most {limit} MB.",
                name=path,
                limit=MAX_MODEL_BYTES // 10**6,
            )
        return Upload(str(path), path.read_bytes())


def _header(archive: ZipFile, name: str) -> Header:
    """The header of a model file that this release knows how to read."""
    check_unpacked(archive, name, MAX_MODEL_BYTES)
    if archive.getinfo(HEADER).file_size > MAX_HEADER_BYTES:
        raise ValueError("The header is too large.")
    header: Header = json.loads(archive.read(HEADER))
    if header["format"] != FORMAT or header["version"] < 1:
        raise ValueError("Another format.")
    if header["version"] > VERSION:
        raise InputError(
            "{name} was saved by a newer minerisk (format {found}; this one reads up to "
            "{known}). Update minerisk.",
            name=name,
            found=header["version"],
            known=VERSION,
        )
    # Checksums tell a damaged file from a migration that fails.
    if header["version"] < VERSION and archive.testzip():
        raise ValueError("A part fails its checksum.")
    return header


def _tried(contents: Contents) -> Model | ForecastModel:
    grader, factors, preset, training = contents
    if isinstance(grader, Forecaster) and isinstance(training, ForecastSummary):
        return _tried_forecast(ForecastModel(grader, factors, training=training))
    if not isinstance(grader, FittedGrader) or not isinstance(training, TrainSummary):
        raise ValueError("The parts do not fit together.")
    trial = grader.probabilities(grader.domain.cases[:2])
    names = [factor.name for factor in factors]
    if not np.allclose(trial.sum(axis=1), 1) or names != grader.encoder.names:
        raise ValueError("The parts do not fit together.")
    formulas, ruled = formulas_of(factors), training.rules
    if ((formulas or grader.formulas) and formulas != grader.formulas) or any(
        len(rule.grade_numbers) != len(grader.grades) or set(rule.factors) - set(formulas.names)
        for rule in ruled
    ):
        raise ValueError("The formulas do not fit the model.")
    return Model(grader, factors, preset, training=training)


def _tried_forecast(model: ForecastModel) -> ForecastModel:
    names, usual = model.training.features, model.forecaster.usual_values[:, 0].tolist()
    forecast = model.stream().read(0, dict(zip(names, usual, strict=True)))
    if not forecast or not np.isclose(sum(forecast.probabilities), 1):
        raise ValueError("The parts do not fit together.")
    return model
