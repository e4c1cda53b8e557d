"""The arguments and options that several commands share."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer


def _option(text: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar)


Table = Annotated[
    str, typer.Argument(help="A CSV, TSV, xlsx, xls, ods or ARFF file, or - for standard input.")
]
ModelFile = Annotated[str, typer.Argument(help="A model file from `minerisk train`.")]

Target = Annotated[str | None, _option("The column that holds the grades.", "COL")]
Grades = Annotated[
    str | None,
    _option("The grades, from safest to most dangerous. Numbers ascend by default.", "A,B,C"),
]
Ignore = Annotated[list[str] | None, _option("Columns that are not inputs.", "A,B")]
Keep = Annotated[
    list[str] | None, _option("Columns that are inputs, whatever the audit says.", "A,B")
]
Group = Annotated[str | None, _option("Rows alike in this column share a fold.", "COL")]
TimeOrdered = Annotated[
    bool, typer.Option("--time-ordered", help="The rows form a sequence, earliest first.")
]
Preset = Annotated[
    str | None, _option("goaf, gas or a TOML file: gives the target, grades and columns.", "NAME")
]

Sheet = Annotated[str | None, _option("The sheet of a workbook, by name or number.", "NAME")]
Encoding = Annotated[str | None, _option("The encoding of a text file, such as gbk.", "NAME")]
Decimal = Annotated[str | None, _option("The decimal mark: point or comma.", "MARK")]

Kernel = Annotated[
    str | None,
    _option(
        "For the SVM and LS-SVM: rbf (default), linear, poly, sigmoid, exponential, laplacian, "
        "spline, fourier, or a sum such as 0.7*rbf+0.3*linear.",
        "NAME",
    ),
]
Multiclass = Annotated[
    str | None, _option("For the SVM and LS-SVM: ovo (default), ova, dag or tree.", "NAME")
]
Seed = Annotated[int, _option("The same seed gives the same result.", "N")]
Scheduler = Annotated[str | None, _option("Run the folds on this dask scheduler.", "ADDRESS")]

Report = Annotated[str | None, _option("Also write an HTML report here.", "FILE")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Lang = Annotated[str, _option("The language: en or zh.", "LANG", "--lang")]

_TABLE_OPTIONS = ("target", "grades", "ignore", "keep", "group", "time_ordered", "preset")
_READ_OPTIONS = ("sheet", "encoding", "decimal")


def table_options(context: typer.Context) -> dict[str, Any]:
    """A command's options that say how to read its table and what the table means."""
    given = context.params
    return {name: given[name] for name in (*_TABLE_OPTIONS, *_READ_OPTIONS) if given.get(name)}


def fit_options(context: typer.Context) -> dict[str, Any]:
    """The table's options, and those that train and compare share."""
    shared = ("kernel", "multiclass", "seed", "scheduler")
    return table_options(context) | {name: context.params[name] for name in shared}


def show(context: typer.Context, summary: Any, printer: Callable[[Any, Any], None]) -> None:
    """Print a summary as the options ask, then name the files that were written."""
    from minerisk.cli.console import Console

    given = context.params
    out = Console(given["lang"])
    if given["as_json"]:
        out.json(summary.plain(given["lang"]))
    else:
        printer(out, summary)
    Console(given["lang"], sys.stderr).wrote(given.get("output"), given.get("report"))
