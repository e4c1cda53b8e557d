"""The library's public names, as the manual and `help` show them."""

import inspect
import re
from importlib import import_module

import pytest

import minerisk

FUNCTIONS = [
    each for name in minerisk.__all__ if inspect.isfunction(each := getattr(minerisk, name))
]
FIRST_MANUAL = {
    "minerisk": (
        "CorrelationPCA DifferentialEvolution Folds GeneticAlgorithm GridSearch InputError "
        "LSSVMClassifier Limit MeanScaler Model MultiKernelClassifier RangeScaler RiskGrader "
        "SVMClassifier TunedClassifier check compare inspect load read_table train write_report"
    ),
    "minerisk.locale.update": "update",
    "minerisk.models.baselines": "BackPropagation Forest NaiveBayes",
    "minerisk.workflow.inspection": "inspect",
    "minerisk.workflow.presets.preset": "load_preset",
    "minerisk.workflow.simulated": "simulate_gas simulate_goafs",
    "minerisk.workflow.watching": "watch",
}


@pytest.mark.parametrize("module", FIRST_MANUAL)
def test_the_first_manuals_imports_give_the_public_objects_themselves(module):
    for name in FIRST_MANUAL[module].split():
        found = getattr(import_module(module), name)
        assert found.__name__ == name
        assert name not in minerisk.__all__ or found is getattr(minerisk, name)


@pytest.mark.parametrize("function", [*FUNCTIONS, minerisk.Model.grade], ids=lambda f: f.__name__)
def test_a_public_function_lists_and_describes_its_options(function):
    parameters, text = inspect.signature(function).parameters, inspect.getdoc(function)
    assert all(each.kind is not each.VAR_KEYWORD for each in parameters.values())
    described = re.findall(r"\w+", " ".join(re.findall(r"(?m)^(\w[\w, ]*?)(?: : .*)?$", text)))
    assert set(parameters) - {"self"} <= set(described)
    assert "Examples\n--------\n" in text and ">>> " in text
