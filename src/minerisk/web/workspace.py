"""What every request shares: the register, the running job, and work that is slow to repeat."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import lru_cache
from threading import Event, Lock
from typing import Any, TypeVar

from minerisk.messages import InputError
from minerisk.monitoring.control import Control
from minerisk.register.register import Register
from minerisk.tables.formats.registry import sheet_titles
from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Table
from minerisk.web.jobs.runner import Runner
from minerisk.web.tables.choices import ReadForm
from minerisk.workflow.model import Model
from minerisk.workflow.presets.built_in import BUILT_IN
from minerisk.workflow.presets.preset import Preset, load_preset

_Value = TypeVar("_Value")
_MOST_REMEMBERED = 64
_MOST_TABLES = 2


class Workspace:
    """``served`` is the model that answers the API. Work in the app never changes it."""

    def __init__(self, register: Register, served: Model | None = None, lang: str = "en") -> None:
        self.register, self.served = register, served
        self.runner = Runner(register)
        self.control = Control(register, lang)
        self.visited, self.quit = Event(), Event()
        self.choosing = Lock()
        """Held while a table's choices are read, changed and written back."""
        self._remembered: OrderedDict[Hashable, Any] = OrderedDict()
        self._remembering = Lock()
        # The register never reuses an ID, so nothing that is kept under one goes stale.
        self._read = lru_cache(_MOST_TABLES)(self._read_afresh)

    def table(self, table_id: int) -> Table:
        """An uploaded file, read with the options that were chosen for it."""
        choices = self.register.tables.get(table_id).choices
        return self._read(table_id, ReadForm(**choices).read_options())

    def sheets(self, table_id: int) -> list[str]:
        files = self.register.tables
        return self.remembered(("sheets", table_id), lambda: sheet_titles(files.open(table_id)))

    def preset(self, name: str) -> Preset:
        """A built-in preset, or one in the register. A browser cannot name a file."""
        if name in BUILT_IN:
            return self.remembered(("preset", name), lambda: load_preset(name))
        if name not in (own.name for own in self.register.presets.all()):
            raise InputError("The preset '{name}' has been deleted. Choose another.", name=name)
        return self.register.presets.open(name)

    def remembered(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        """What ``make`` gave for this key, if that was recently. It must be small."""
        with self._remembering:
            value: _Value | None = self._remembered.get(key)
        value = make() if value is None else value
        with self._remembering:
            self._remembered[key] = value
            self._remembered.move_to_end(key)
            if len(self._remembered) > _MOST_REMEMBERED:
                self._remembered.popitem(last=False)
        return value

    def _read_afresh(self, table_id: int, options: ReadOptions) -> Table:
        return open_table(self.register.tables.open(table_id), options)
