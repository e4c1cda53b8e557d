"""The entry point: the list of commands, and how each way of ending is reported."""

import errno
import io
import os
import sys
import warnings
from contextlib import suppress
from typing import Annotated

import typer

from minerisk.cli.commands.demo import demo
from minerisk.cli.commands.forecast import forecast
from minerisk.cli.commands.grading import check, grade
from minerisk.cli.commands.register import app as register
from minerisk.cli.commands.serve import serve
from minerisk.cli.commands.training import compare, inspect, template, train
from minerisk.cli.commands.treat import treat
from minerisk.cli.commands.watch import watch
from minerisk.utils.command_line import arguments
from minerisk.utils.garbage_collection import collect_garbage_rarely

_INTERRUPTED = 130
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)

app = typer.Typer(
    help="Grade mine hazards from a spreadsheet of past sites. Start with: minerisk demo",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    demo,
    inspect,
    train,
    grade,
    treat,
    check,
    compare,
    template,
    forecast,
    watch,
    serve,
):
    app.command()(command)
app.add_typer(register, name="register")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"minerisk {version('minerisk')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Only declares the options that come before a command."""


def main() -> None:
    """Exit status: 0 done, 2 the user's input is at fault, 130 interrupted, 1 anything else."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a file or a pipe its old code page, which may lack Chinese.
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")
    collect_garbage_rarely()
    # A solver that does not converge is named in the summary, in the user's language.
    warnings.simplefilter("ignore", UserWarning)
    try:
        # Windows' shells leave wildcards alone, and so must we: a header may hold * or %.
        # In English, the parser reports its own errors.
        status = app(args=arguments(), prog_name="minerisk", standalone_mode=_language() == "en")
        sys.exit(status or 0)
    except typer.Abort:
        sys.exit(1)
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            # Python would otherwise wait for the folds that are still running.
            sys.stdout.flush()
            os._exit(_INTERRUPTED)
        raise
    except (ValueError, MemoryError, OSError, typer.TyperException) as error:
        status = _explain(error)
        _drop_unwritten_output()
        sys.exit(status)


def _language() -> str:
    """The language that was asked for, even in a command line that cannot be parsed."""
    return "zh" if "--lang zh" in " ".join(sys.argv).replace("=", " ") else "en"


def _explain(error: Exception) -> int:
    from minerisk.cli.console import Console
    from minerisk.cli.usage_errors import usage_error
    from minerisk.messages import InputError, say

    # Each file explains its own errors, so one that names no file is from a standard stream.
    code = error.errno if isinstance(error, OSError) and not error.filename else None
    if code in _CLOSED_PIPE:
        return 1  # The reader has seen enough, as `head` does.
    if code in _CANNOT_WRITE:
        error = InputError("Cannot write to standard output: {cause}.", cause=os.strerror(code))
    if isinstance(error, InputError):
        status, message = 2, say("Error: {cause}", cause=error.message)
    elif isinstance(error, typer.TyperException):
        command = getattr(getattr(error, "ctx", None), "command_path", "minerisk")
        cause = usage_error(error.format_message(), command)
        status, message = error.exit_code, say("Error: {cause}", cause=cause)
    elif isinstance(error, MemoryError):
        status, message = 1, say("This computer ran out of memory. Try fewer rows or columns.")
    else:
        raise error
    with suppress(OSError):
        Console(_language(), sys.stderr).lines(message)
    return status


def _drop_unwritten_output() -> None:
    """Python would try to write it again on exit, and report a second error."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
