"""Grade mine hazards from a spreadsheet of past sites.

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "CorrelationPCA": "models.preprocessing.pca",
    "DifferentialEvolution": "search.evolution",
    "Folds": "splitting",
    "ForecastModel": "workflow.forecasts.model",
    "GeneticAlgorithm": "search.genetic",
    "GridSearch": "search.grid",
    "InputError": "messages",
    "LSSVMClassifier": "models.svm.lssvm",
    "Limit": "grading.safety.legal_limits",
    "MeanScaler": "models.preprocessing.scalers",
    "Model": "workflow.model",
    "MultiKernelClassifier": "models.multi_kernel.classifier",
    "RangeScaler": "models.preprocessing.scalers",
    "Register": "register.register",
    "RiskGrader": "grading.grader",
    "SVMClassifier": "models.svm.svm",
    "TunedClassifier": "models.tuning.classifier",
    "check": "workflow.checking",
    "compare": "workflow.comparison",
    "draw_figures": "report.figures.catalogue",
    "forecast": "api",
    "inspect": "workflow.inspection",
    "load": "workflow.persistence.load",
    "load_preset": "workflow.presets.preset",
    "make_tables": "report.figures.tables",
    "read_table": "tables.reader",
    "simulate_gas": "workflow.simulated",
    "simulate_goafs": "workflow.simulated",
    "simulate_longwall": "workflow.forecasts.simulated",
    "train": "api",
    "watch": "workflow.watching",
    "write_figures": "report.figures.folder",
    "write_report": "report.pages",
}

if TYPE_CHECKING:
    from minerisk.api import forecast as forecast
    from minerisk.api import train as train
    from minerisk.grading.grader import RiskGrader as RiskGrader
    from minerisk.grading.safety.legal_limits import Limit as Limit
    from minerisk.messages import InputError as InputError
    from minerisk.models.multi_kernel.classifier import (
        MultiKernelClassifier as MultiKernelClassifier,
    )
    from minerisk.models.preprocessing.pca import CorrelationPCA as CorrelationPCA
    from minerisk.models.preprocessing.scalers import MeanScaler as MeanScaler
    from minerisk.models.preprocessing.scalers import RangeScaler as RangeScaler
    from minerisk.models.svm.lssvm import LSSVMClassifier as LSSVMClassifier
    from minerisk.models.svm.svm import SVMClassifier as SVMClassifier
    from minerisk.models.tuning.classifier import TunedClassifier as TunedClassifier
    from minerisk.register.register import Register as Register
    from minerisk.report.figures.catalogue import draw_figures as draw_figures
    from minerisk.report.figures.folder import write_figures as write_figures
    from minerisk.report.figures.tables import make_tables as make_tables
    from minerisk.report.pages import write_report as write_report
    from minerisk.search.evolution import DifferentialEvolution as DifferentialEvolution
    from minerisk.search.genetic import GeneticAlgorithm as GeneticAlgorithm
    from minerisk.search.grid import GridSearch as GridSearch
    from minerisk.splitting import Folds as Folds
    from minerisk.tables.reader import read_table as read_table
    from minerisk.workflow.checking import check as check
    from minerisk.workflow.comparison import compare as compare
    from minerisk.workflow.forecasts.model import ForecastModel as ForecastModel
    from minerisk.workflow.forecasts.simulated import simulate_longwall as simulate_longwall
    from minerisk.workflow.inspection import inspect as inspect
    from minerisk.workflow.model import Model as Model
    from minerisk.workflow.persistence.load import load as load
    from minerisk.workflow.presets.preset import load_preset as load_preset
    from minerisk.workflow.simulated import simulate_gas as simulate_gas
    from minerisk.workflow.simulated import simulate_goafs as simulate_goafs
    from minerisk.workflow.watching import watch as watch

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("minerisk")
    if name not in _HOMES:
        raise AttributeError(f"module 'minerisk' has no attribute '{name}'")
    return getattr(import_module(f"minerisk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
