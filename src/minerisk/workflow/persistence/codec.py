"""The bytes of a model file: one zip of versioned JSON and .npy arrays, with no pickle.

A file can name only the classes in ``_CLASSES``, and can give them only data. Their parameters
and fields are therefore the format: changing one needs a new version and a migration.
"""

import dataclasses
import io
import json
from importlib import import_module
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from pydantic import BaseModel

from minerisk.grading.fitted import Judge
from minerisk.tables.schema.factors import Factor
from minerisk.workflow.presets.preset import Preset
from minerisk.workflow.results.summaries import TrainSummary

FORMAT, VERSION = "minerisk model", 1
HEADER = "model.json"
_CLASSES = {
    "Judge": "minerisk.grading.fitted",
    "Encoding": "minerisk.grading.feature_encoding",
    "Calibration": "minerisk.grading.calibration",
    "Experience": "minerisk.grading.applicability",
    "Limit": "minerisk.grading.legal_limits",
    "Committee": "minerisk.models.multi_kernel.ensemble",
    "BoundaryMember": "minerisk.models.multi_kernel.ensemble",
    "LevelMember": "minerisk.models.multi_kernel.ensemble",
    "RuleMember": "minerisk.models.multi_kernel.ensemble",
    "Trees": "minerisk.solvers.forest.trees",
    "KernelSum": "minerisk.solvers.gaussian_process.kernel_expansion",
    "EvenScale": "minerisk.models.preprocessing.log_standardiser",
    "Pipeline": "sklearn.pipeline",
    "CorrelationPCA": "minerisk.models.preprocessing.pca",
    "MeanScaler": "minerisk.models.preprocessing.scalers",
    "RangeScaler": "minerisk.models.preprocessing.scalers",
    "SVMClassifier": "minerisk.models.svm.svm",
    "LSSVMClassifier": "minerisk.models.svm.lssvm",
    "NaiveBayes": "minerisk.models.baselines",
    "BackPropagation": "minerisk.models.baselines",
    "Forest": "minerisk.models.baselines",
}


class Contents(NamedTuple):
    judge: Judge
    factors: list[Factor]
    preset: Preset | None
    training: TrainSummary


def pack(contents: Contents) -> bytes:
    """The same model always gives the same bytes."""
    parts: dict[str, bytes] = {}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "factors": [factor.model_dump() for factor in contents.factors],
        "preset": contents.preset.model_dump() if contents.preset else None,
        "training": contents.training.model_dump(),
        "judge": _encode(contents.judge, parts),
    }
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in ({HEADER: json.dumps(header).encode()} | parts).items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def unpack(header: dict[str, Any], archive: ZipFile) -> Contents:
    """Raises whatever a damaged part raises."""
    return Contents(
        _decode(header["judge"], archive, set(archive.namelist())),
        [Factor.model_validate(factor) for factor in header["factors"]],
        Preset.model_validate(header["preset"]) if header["preset"] else None,
        TrainSummary.model_validate(header["training"]),
    )


def _encode(value: Any, parts: dict[str, bytes]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [_encode(item, parts) for item in value]
    if isinstance(value, np.ndarray):
        name, content = f"arrays/{len(parts)}.npy", io.BytesIO()
        np.save(content, value, allow_pickle=False)
        parts[name] = content.getvalue()
        return {"array": name}
    kind = type(value).__name__
    if _CLASSES.get(kind) != type(value).__module__:
        raise TypeError(f"A model file cannot hold a {kind}.")
    state = {"steps": value.steps} if kind == "Pipeline" else vars(value)
    return {"class": kind, "state": {name: _encode(own, parts) for name, own in state.items()}}


def _decode(value: Any, archive: ZipFile, unread: set[str]) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive, unread) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        unread.remove(value["array"])  # Each is read once, so the unpacked size bounds the memory.
        return np.load(io.BytesIO(archive.read(value["array"])), allow_pickle=False)
    kind = getattr(import_module(_CLASSES[value["class"]]), value["class"])
    state = {name: _decode(own, archive, unread) for name, own in value["state"].items()}
    if dataclasses.is_dataclass(kind) or issubclass(kind, BaseModel):
        return kind(**state)
    if value["class"] == "Pipeline":
        return kind([tuple(step) for step in state["steps"]])
    learned = {name: own for name, own in state.items() if name.endswith("_") and name[0] != "_"}
    estimator = kind(**{name: own for name, own in state.items() if name not in learned})
    vars(estimator).update(learned)
    return estimator
