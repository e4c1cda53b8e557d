"""The bytes of a model file: one zip of versioned JSON and .npy arrays, with no pickle.

A file names its objects by the tags in ``_TAGS``, and can give them only data. A class may be
renamed or moved freely. Its tag and fields are the format: changing one needs a migration.
"""

import dataclasses
import io
import json
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from pydantic import BaseModel

from minerisk.forecasting.forecaster import Forecaster
from minerisk.grading.fitted import FittedGrader
from minerisk.tables.schema.factors import Factor
from minerisk.workflow.forecasts.summaries import ForecastSummary
from minerisk.workflow.presets.preset import Preset
from minerisk.workflow.results.summaries import TrainSummary

FORMAT, VERSION = "minerisk model", 2
HEADER = "model.json"
_TAGS = {
    "grader": "minerisk.grading.fitted.FittedGrader",
    "encoder": "minerisk.grading.feature_encoding.FeatureEncoder",
    "calibration": "minerisk.grading.calibration.Calibration",
    "monotone-calibration": "minerisk.grading.calibration.MonotoneCalibration",
    "direction": "minerisk.grading.directions.Direction",
    "domain": "minerisk.grading.safety.applicability.ApplicabilityDomain",
    "limit": "minerisk.grading.safety.legal_limits.Limit",
    "formulas": "minerisk.grading.formulas.computed_factors.Formulas",
    "ensemble": "minerisk.models.multi_kernel.ensemble.WeightedEnsemble",
    "cumulative-lssvm": "minerisk.models.multi_kernel.ensemble.CumulativeLSSVM",
    "ordinal-gp": "minerisk.models.multi_kernel.ensemble.OrdinalGP",
    "ordinal-forest": "minerisk.models.multi_kernel.ensemble.OrdinalForest",
    "monotone-boundaries": "minerisk.models.multi_kernel.ensemble.MonotoneBoundaries",
    "monotone-forest": "minerisk.models.multi_kernel.ensemble.MonotoneForest",
    "monotone-ordinal-gp": "minerisk.models.multi_kernel.ensemble.MonotoneOrdinalGP",
    "lipschitz-interpolant": "minerisk.solvers.monotone.lipschitz.LipschitzInterpolant",
    "trees": "minerisk.solvers.forest.trees.Trees",
    "kernel-expansion": "minerisk.solvers.gaussian_process.kernel_expansion.KernelExpansion",
    "log-standardiser": "minerisk.models.preprocessing.log_standardiser.LogStandardiser",
    "pipeline": "sklearn.pipeline.Pipeline",
    "correlation-pca": "minerisk.models.preprocessing.pca.CorrelationPCA",
    "mean-scaler": "minerisk.models.preprocessing.scalers.MeanScaler",
    "range-scaler": "minerisk.models.preprocessing.scalers.RangeScaler",
    "svm": "minerisk.models.svm.svm.SVMClassifier",
    "lssvm": "minerisk.models.svm.lssvm.LSSVMClassifier",
    "naive-bayes": "minerisk.models.baselines.NaiveBayes",
    "back-propagation": "minerisk.models.baselines.BackPropagation",
    "random-forest": "minerisk.models.baselines.Forest",
    "forecaster": "minerisk.forecasting.forecaster.Forecaster",
    "log-sampling": "minerisk.forecasting.history.Sampling",
    "rise": "minerisk.forecasting.rise.RiseModel",
    "linear-rise": "minerisk.forecasting.rise.LinearRise",
}
_TAG_OF_CLASS = {path: tag for tag, path in _TAGS.items()}


class Contents(NamedTuple):
    grader: FittedGrader | Forecaster
    factors: list[Factor]
    preset: Preset | None
    training: TrainSummary | ForecastSummary


def pack(contents: Contents) -> bytes:
    """The same model always gives the same bytes."""
    parts: dict[str, bytes] = {}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "factors": [factor.model_dump() for factor in contents.factors],
        "preset": contents.preset.model_dump() if contents.preset else None,
        "training": contents.training.model_dump(),
        "grader": _encode(contents.grader, parts),
    }
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in ({HEADER: json.dumps(header).encode()} | parts).items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def is_model_file(path: Path | io.BytesIO) -> bool:
    """Whether some release saved this file. Every format's header opens in the same way."""
    opening = json.dumps({"format": FORMAT}).encode()[:-1]
    try:
        with ZipFile(path) as archive, archive.open(HEADER) as header:
            return header.read(len(opening)) == opening
    except Exception:  # zipfile and its decompressors raise many kinds for a foreign file.
        return False


def unpack(header: dict[str, Any], archive: ZipFile) -> Contents:
    """Read a header of the current version. Raises whatever a damaged part raises."""
    grader = _decode(header["grader"], archive, set(archive.namelist()))
    summary = ForecastSummary if isinstance(grader, Forecaster) else TrainSummary
    return Contents(
        grader,
        [Factor.model_validate(factor) for factor in header["factors"]],
        Preset.model_validate(header["preset"]) if header["preset"] else None,
        summary.model_validate(header["training"]),
    )


def _encode(value: Any, parts: dict[str, bytes]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [_encode(item, parts) for item in value]
    if isinstance(value, dict):
        return {"mapping": {key: _encode(item, parts) for key, item in value.items()}}
    if isinstance(value, np.ndarray):
        name, content = f"arrays/{len(parts)}.npy", io.BytesIO()
        np.save(content, value, allow_pickle=False)
        parts[name] = content.getvalue()
        return {"array": name}
    path = f"{type(value).__module__}.{type(value).__name__}"
    if not (tag := _TAG_OF_CLASS.get(path)):
        raise TypeError(f"A model file cannot hold a {path}.")
    fields = {"steps": value.steps} if tag == "pipeline" else vars(value)
    if tag == "formulas":  # What was parsed from the texts is parsed and checked again on loading.
        fields = dataclasses.asdict(value)
    return {"tag": tag, "fields": {name: _encode(own, parts) for name, own in fields.items()}}


def _decode(value: Any, archive: ZipFile, unread: set[str]) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive, unread) for item in value]
    if not isinstance(value, dict):
        return value
    if "mapping" in value:
        return {key: _decode(item, archive, unread) for key, item in value["mapping"].items()}
    if "array" in value:
        unread.remove(value["array"])  # Each is read once, so the unpacked size bounds the memory.
        return np.load(io.BytesIO(archive.read(value["array"])), allow_pickle=False)
    module, _, name = _TAGS[value["tag"]].rpartition(".")
    kind = getattr(import_module(module), name)
    fields = {name: _decode(own, archive, unread) for name, own in value["fields"].items()}
    if dataclasses.is_dataclass(kind) or issubclass(kind, BaseModel):
        return kind(**fields)
    if value["tag"] == "pipeline":
        return kind([tuple(step) for step in fields["steps"]])
    learned = {name: own for name, own in fields.items() if name.endswith("_") and name[0] != "_"}
    estimator = kind(**{name: own for name, own in fields.items() if name not in learned})
    vars(estimator).update(learned)
    return estimator
