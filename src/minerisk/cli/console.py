"""Writing to the terminal, where users' text stays text."""

import json
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TextIO

from rich.cells import cell_len, set_cell_size

from minerisk.messages import Message, Progress, say
from minerisk.utils.text import printable

Cell = Message | str
_COMPILING_TOLD = threading.Event()


class Console:
    """Prints messages in one language, to standard output unless told otherwise."""

    def __init__(self, lang: str = "en", stream: TextIO | None = None) -> None:
        self.lang, self.stream = lang, stream or sys.stdout

    def text(self, cell: Cell) -> str:
        return printable(cell if isinstance(cell, str) else cell.render(self.lang))

    def lines(self, *cells: Cell, indent: str = "") -> None:
        self._write(indent + self.text(cell) for cell in cells)

    def _write(self, lines: Iterable[str]) -> None:
        if self.stream:  # None if the program was started with this stream closed.
            self.stream.writelines(f"{line}\n" for line in lines)
            self.stream.flush()

    def heading(self, title: Cell) -> None:
        self.lines("", title, "-" * cell_len(self.text(title)))

    def section(self, title: Cell, items: Sequence[Cell]) -> None:
        if items:
            self.heading(title)
            self.lines(*items, indent="- ")

    def table(self, header: Sequence[Cell], rows: Iterable[Sequence[Cell]]) -> None:
        """Aligned columns. Nothing is cut, so the last column may run long."""
        grid = [[self.text(cell) for cell in row] for row in (header, *rows)]
        widths = [max(cell_len(row[j]) for row in grid) for j in range(len(header) - 1)]
        self._write("  ".join([*map(set_cell_size, row, widths), row[-1]]).rstrip() for row in grid)

    def json(self, content: dict[str, Any]) -> None:
        self._write([json.dumps(content, indent=2)])

    def wrote(self, *paths: object) -> None:
        self.lines(*(say("Wrote {path}", path=path) for path in paths if path))


@contextmanager
def without_quick_edit() -> Iterator[None]:
    """In Windows' classic console, a click would stop all output, and so every alarm."""
    with ExitStack() as undo:
        if sys.platform == "win32":
            import ctypes
            import msvcrt
            from ctypes.wintypes import DWORD, HANDLE

            # Standard input may be the log, so the console is opened by its own name.
            with suppress(OSError):
                console = undo.enter_context(open("CONIN$", "r+b", buffering=0))  # noqa: PTH123
                handle, mode = HANDLE(msvcrt.get_osfhandle(console.fileno())), DWORD()
                kernel, quick_edit, extended_flags = ctypes.windll.kernel32, 0x40, 0x80
                if kernel.GetConsoleMode(handle, ctypes.byref(mode)):
                    kernel.SetConsoleMode(handle, mode.value & ~quick_edit | extended_flags)
                    undo.callback(kernel.SetConsoleMode, handle, mode.value | extended_flags)
        yield


@contextmanager
def progress_shown(lang: str, in_logs: bool = True) -> Iterator[Progress]:
    """A bar on a terminal. In a log, ``in_logs`` gives a line for each quarter of the work."""
    errors = Console(lang, sys.stderr)
    with _compiling_announced(errors):
        if not sys.stderr.isatty():
            yield _Quarters(errors) if in_logs else lambda doing, done: None
            return
        import rich.console
        import rich.progress

        label = rich.progress.TextColumn("{task.description}", markup=False)
        columns = (label, rich.progress.BarColumn(), rich.progress.TimeElapsedColumn())
        screen = rich.console.Console(stderr=True)
        with rich.progress.Progress(*columns, console=screen, transient=True) as bar:
            errors.stream, task = sys.stderr, bar.add_task("", total=1)
            yield lambda doing, done: bar.update(
                task, description=errors.text(doing), completed=done
            )


class _Quarters:
    def __init__(self, console: Console) -> None:
        self.console, self.last, self.line = console, ("", -1), ""

    def __call__(self, doing: Message, done: float) -> None:
        if (stage := (doing.template, int(done * 4))) != self.last:
            if (line := self.console.text(doing)) != self.line:
                self.console.lines(line)
            self.last, self.line = stage, line


@contextmanager
def _compiling_announced(errors: Console) -> Iterator[None]:
    """numba sends this event only when its cache lacks a function."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if not _COMPILING_TOLD.is_set():
                _COMPILING_TOLD.set()
                errors.lines(say("Compiling the solvers for this computer. This happens once."))

        def on_end(self, _: object) -> None:
            """Nothing to add."""

    with event.install_listener("numba:compile", Announcer()):
        yield
