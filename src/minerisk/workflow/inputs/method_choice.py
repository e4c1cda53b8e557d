"""The methods that a comparison is asked for: by name, by kernel and scheme, or the user's own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from sklearn.base import is_classifier

from minerisk.messages import InputError
from minerisk.workflow.methods import METHODS, Method, check_svm_options

Choices = str | Sequence[str] | None


def choose_methods(
    methods: Any, kernel: Choices, multiclass: Choices, seed: int, random_parameters: bool
) -> list[Method]:
    """An SVM or LS-SVM method appears once for each kernel and scheme."""
    kernels, schemes = _listed(kernel), _listed(multiclass)
    chosen: dict[str, Method] = {}
    for name, own in _named(methods or METHODS):
        first = Method(name, kernels[0], schemes[0], seed, random_parameters, own=own)
        for pair in product(kernels, schemes) if first.is_svm else [(kernels[0], schemes[0])]:
            varied = (one for one, all_ in zip(pair, (kernels, schemes), strict=True) if all_[1:])
            variant = ", ".join(map(str, varied)) if first.is_svm else ""
            method = replace(first, kernel=pair[0], multiclass=pair[1], variant=variant)
            if chosen.setdefault(method.label, method).own is not own or (
                own is not None and name in METHODS
            ):
                raise InputError("Two methods are called '{name}'. Rename one.", name=name)
    check_svm_options(list(chosen.values()))
    return list(chosen.values())


def _listed(given: Choices) -> list[str | None]:
    names = given.split(",") if isinstance(given, str) else given or ()
    return [*dict.fromkeys(str(name).strip() for name in names)] or [None]


def _named(methods: Any) -> Iterator[tuple[str, Any]]:
    """Each name, with the user's estimator or None."""
    match methods:
        case str():
            yield from ((name.strip(), None) for name in methods.split(","))
        case Mapping():
            for pair in methods.items():
                yield from _named(pair)
        case (str(name), same) if same is None or (isinstance(same, str) and same == name):
            yield name, None
        case (str(name), own) if isinstance(methods, tuple) and hasattr(own, "fit"):
            if isinstance(own, type) or not hasattr(own, "get_params") or not is_classifier(own):
                raise InputError("'{name}' is not a scikit-learn classifier.", name=name)
            yield name, own
        case _ if hasattr(methods, "fit"):
            yield from _named((type(methods).__name__, methods))
        case list() | tuple() | set():
            for each in methods:
                yield from _named(each)
        case _:
            raise InputError("'{name}' is not a scikit-learn classifier.", name=methods)
