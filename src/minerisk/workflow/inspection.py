"""Looking at a table of past sites without training on it."""

from collections.abc import Sequence
from os import PathLike

from minerisk.tables.table import Source
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.inputs.training_data import load_training_data
from minerisk.workflow.results.summaries import TableSummary


def inspect(
    source: Source,
    target: str | None = None,
    *,
    grades: Sequence[object] | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    group: str | None = None,
    time_ordered: bool = False,
    preset: str | PathLike[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> TableSummary:
    """Show how a table of past sites is read and what its audit finds, without training.

    Parameters
    ----------
    source : path or DataFrame
        The past sites, one a row.
    target : str, optional
        The column that holds the grades. A preset names its own.
    grades, ignore, keep, group, time_ordered, preset : optional
        As in `train`.
    sheet, encoding, decimal : str, optional
        As in `read_table`.

    Returns
    -------
    TableSummary
        Each column's use, the findings, and the correlations and components. What would stop
        training is a finding of severity "stop".

    Examples
    --------
    >>> summary = minerisk.inspect(minerisk.simulate_gas(), "Safety level")
    >>> [finding.kind for finding in summary.findings if finding.severity == "stop"]
    ['grade order']
    """
    options = TableOptions.among(locals())
    return load_training_data(source, options, job="inspect", strict=False).summary
