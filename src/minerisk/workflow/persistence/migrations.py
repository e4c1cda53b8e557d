"""Converting the header of an earlier model format to the current one, a version at a time."""

from collections.abc import Callable
from typing import Any

from minerisk.messages import first_key
from minerisk.workflow.presets.preset import Preset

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
    factors = [factor | {"other_columns": others} for factor in header["factors"]]
    grader = _with_tags(header["judge"])
    if header["preset"]:
        _translate(Preset.model_validate(header["preset"]), factors, grader["fields"]["limits"])
    return {
        "version": 2,
        "factors": factors,
        "preset": header["preset"],
        "training": _with_keys(header["training"]),
        "grader": grader,
    }


def _translate(preset: Preset, factors: list[Header], limits: list[Header]) -> None:
    """Format 1 stored no translations. They follow from its preset."""
    known = {factor.name: factor.translations for factor in preset.factors}
    for factor in factors:
        factor["translations"] = known.get(factor["name"], {})
    for fields in (limit["fields"] for limit in limits):
        fields["translations"] = {"mapping": preset.words(fields["name"]).translations}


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
