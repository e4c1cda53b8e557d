"""Looking at a table of past sites without training on it."""

from typing import Any

from minerisk.tables.table import Source
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.training_data import load_training_data
from minerisk.workflow.results.summaries import TableSummary


def inspect(source: Source, target: str | None = None, **options: Any) -> TableSummary:
    """How a table is read, its audit, correlations and components.

    The options are those of ``TableOptions``. What would stop training is reported as a finding
    of severity "stop".
    """
    table_options = TableOptions(target=target, **options)
    return load_training_data(source, table_options, job="inspect", strict=False).summary
