"""Converting the header of an earlier model format to the current one, a version at a time."""

from collections.abc import Callable
from typing import Any

from minerisk.messages import first_key

Header = dict[str, Any]

_FORMAT_1_CLASSES: dict[str, tuple[str, dict[str, str]]] = {
    "Judge": ("grader", {"encoding": "encoder", "experience": "domain"}),
    "Encoding": ("encoder", {"fillings": "fill_values"}),
    "Calibration": ("calibration", {}),
    "Experience": ("domain", {}),
    "Limit": ("limit", {}),
    "Committee": ("ensemble", {"shares": "weights"}),
    "BoundaryMember": ("cumulative-lssvm", {}),
    "LevelMember": ("ordinal-gp", {"cuts": "cutpoints"}),
    "RuleMember": ("ordinal-forest", {}),
    "Trees": ("trees", {}),
    "KernelSum": ("kernel-expansion", {"shape": "kernel"}),
    "EvenScale": ("log-standardiser", {}),
    "Pipeline": ("pipeline", {}),
    "CorrelationPCA": ("correlation-pca", {}),
    "MeanScaler": ("mean-scaler", {}),
    "RangeScaler": ("range-scaler", {}),
    "SVMClassifier": ("svm", {}),
    "LSSVMClassifier": ("lssvm", {}),
    "NaiveBayes": ("naive-bayes", {}),
    "BackPropagation": ("back-propagation", {}),
    "Forest": ("random-forest", {}),
}
"""For each Python class that format 1 named: its tag, and the new names of its fields."""


def migrate(header: Header) -> Header:
    while step := _STEPS.get(header["version"]):
        header = step(header)
    return header


def _from_format_1(header: Header) -> Header:
    others = [use["name"] for use in header["training"]["columns"] if use["role"] != "input"]
    return {
        "version": 2,
        "factors": [factor | {"other_columns": others} for factor in header["factors"]],
        "preset": header["preset"],
        "training": _with_keys(header["training"]),
        "grader": _with_tags(header["judge"]),
    }


def _with_tags(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_tags(item) for item in value]
    if not isinstance(value, dict) or "class" not in value:
        return value
    tag, renamed = _FORMAT_1_CLASSES[value["class"]]
    fields = {renamed.get(name, name): _with_tags(own) for name, own in value["state"].items()}
    return {"tag": tag, "fields": fields}


def _with_keys(value: Any) -> Any:
    """Format 1 stored sentences in their first wording, from which their keys follow."""
    if isinstance(value, list):
        return [_with_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    keyed = {name: _with_keys(own) for name, own in value.items()}
    if value.keys() == {"template", "values"} and isinstance(value["template"], str):
        keyed["key"] = first_key(value["template"])
    return keyed


_STEPS: dict[int, Callable[[Header], Header]] = {1: _from_format_1}
