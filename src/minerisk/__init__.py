"""Grade mine hazards from a spreadsheet of past sites.

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "CorrelationPCA": "models.components",
    "DifferentialEvolution": "search.evolution",
    "Folds": "folds",
    "GeneticAlgorithm": "search.genetic",
    "GridSearch": "search.grid",
    "InputError": "messages",
    "LSSVMClassifier": "models.lssvm",
    "Limit": "grading.limits",
    "MeanScaler": "models.scaling",
    "Model": "workflow.model",
    "MultiKernelClassifier": "models.multi_kernel",
    "RangeScaler": "models.scaling",
    "RiskGrader": "grading.grader",
    "SVMClassifier": "models.svm",
    "TunedClassifier": "models.tuning",
    "check": "workflow.checking",
    "compare": "workflow.comparison",
    "inspect": "workflow.inspection",
    "load": "workflow.model_file",
    "read_table": "tables.reader",
    "train": "library",
    "write_report": "report.pages",
}

if TYPE_CHECKING:
    from minerisk.folds import Folds as Folds
    from minerisk.grading.grader import RiskGrader as RiskGrader
    from minerisk.grading.limits import Limit as Limit
    from minerisk.library import train as train
    from minerisk.messages import InputError as InputError
    from minerisk.models.components import CorrelationPCA as CorrelationPCA
    from minerisk.models.lssvm import LSSVMClassifier as LSSVMClassifier
    from minerisk.models.multi_kernel import MultiKernelClassifier as MultiKernelClassifier
    from minerisk.models.scaling import MeanScaler as MeanScaler
    from minerisk.models.scaling import RangeScaler as RangeScaler
    from minerisk.models.svm import SVMClassifier as SVMClassifier
    from minerisk.models.tuning import TunedClassifier as TunedClassifier
    from minerisk.report.pages import write_report as write_report
    from minerisk.search.evolution import DifferentialEvolution as DifferentialEvolution
    from minerisk.search.genetic import GeneticAlgorithm as GeneticAlgorithm
    from minerisk.search.grid import GridSearch as GridSearch
    from minerisk.tables.reader import read_table as read_table
    from minerisk.workflow.checking import check as check
    from minerisk.workflow.comparison import compare as compare
    from minerisk.workflow.inspection import inspect as inspect
    from minerisk.workflow.model import Model as Model
    from minerisk.workflow.model_file import load as load

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("minerisk")
    if name not in _HOMES:
        raise AttributeError(f"module 'minerisk' has no attribute '{name}'")
    return getattr(import_module(f"minerisk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
