"""The arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from typing import Annotated, Any

import typer

from minerisk.workflow.presets.built_in import PRESET_NAMES

Command = Callable[..., None]


def option(text: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar)


Table = Annotated[
    str, typer.Argument(help="A CSV, TSV, xlsx, xls, ods or ARFF file, or - for standard input.")
]
ModelFile = Annotated[str, typer.Argument(help="A model file from `minerisk train`.")]

Target = Annotated[str | None, option("The column that holds the grades.", "COL")]
Publish = Annotated[str | None, option("Send alarms to mqtt://HOST:PORT/TOPIC.", "ADDRESS")]
Encoding = Annotated[str | None, option("The encoding of a text file, such as gbk.", "NAME")]
Decimal = Annotated[str | None, option("The decimal mark: point or comma.", "MARK")]
Report = Annotated[str | None, option("Also write an HTML report here.", "FILE")]
GradedOutput = Annotated[
    str | None, option("A .csv, .tsv or .xlsx file to write.", "FILE", "--output", "-o")
]
Figures = Annotated[
    str | None, option("Also write every figure (SVG, PDF, PNG) and tables.xlsx here.", "DIR")
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace a file even if it is not minerisk's own output.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Lang = Annotated[str, option("The language: en or zh.", "LANG", "--lang")]


def read_options(
    sheet: Annotated[
        str | None, option("The sheet of a workbook, by name or number.", "NAME")
    ] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """How to read a file."""


def table_options(
    target: Target = None,
    grades: Annotated[
        str | None,
        option(
            "The grades, from safest to most dangerous: a list such as low,mid,high or, for "
            "numbers, ascending (the lowest is safest) or descending.",
            "ORDER",
        ),
    ] = None,
    ignore: Annotated[list[str] | None, option("Columns that are not inputs.", "A,B")] = None,
    keep: Annotated[
        list[str] | None, option("Columns that are inputs, whatever the audit says.", "A,B")
    ] = None,
    group: Annotated[str | None, option("Rows alike in this column share a fold.", "COL")] = None,
    time_ordered: Annotated[
        bool, typer.Option("--time-ordered", help="The rows form a sequence, earliest first.")
    ] = False,
    preset: Annotated[
        str | None,
        option(f"{PRESET_NAMES} or a TOML file: gives the target, grades and columns.", "NAME"),
    ] = None,
) -> None:
    """What a table of past sites means."""


def direction_options(
    rising: Annotated[
        list[str] | None, option("Danger never falls as these columns grow.", "A,B")
    ] = None,
    falling: Annotated[
        list[str] | None, option("Danger never rises as these columns grow.", "A,B")
    ] = None,
    free: Annotated[list[str] | None, option("These columns have no direction.", "A,B")] = None,
) -> None:
    """Which way danger moves with each factor."""


def fit_options(
    kernel: Annotated[
        str | None,
        option(
            "For the SVM and LS-SVM: rbf (default), linear, poly, sigmoid, exponential, "
            "laplacian, spline, fourier, or a sum such as 0.7*rbf+0.3*linear. compare takes "
            "several, as in rbf,linear.",
            "NAME",
        ),
    ] = None,
    multiclass: Annotated[
        str | None,
        option(
            "For the SVM and LS-SVM: ovo (default), ova, dag or tree. compare takes several.",
            "NAME",
        ),
    ] = None,
    seed: Annotated[int, option("The same seed gives the same result.", "N")] = 0,
    scheduler: Annotated[
        str | None, option("Run the folds on this dask scheduler.", "ADDRESS")
    ] = None,
) -> None:
    """How to fit a method."""


def shared(*groups: Command) -> Callable[[Command], Command]:
    """Give a command the options that these functions declare.

    Those that have a value arrive in its ``**options``, named as the library's keywords.
    """

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        added = {name: p for group in groups for name, p in signature(group).parameters.items()}

        @wraps(command)
        def run(**given: Any) -> None:
            command(**{k: v for k, v in given.items() if k not in added or v not in (None, "")})

        required = [p for p in own if p.default is p.empty]
        parameters = [*required, *added.values(), *own[len(required) :]]
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        return run

    return decorate
