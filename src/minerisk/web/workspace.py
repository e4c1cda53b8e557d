"""What the app keeps in memory between requests. Nothing is written to disk."""

import secrets
from collections import OrderedDict
from dataclasses import dataclass, field
from threading import Event, Lock
from typing import Generic, TypeVar

from minerisk.messages import InputError
from minerisk.tables.reader import open_table
from minerisk.tables.table import ReadOptions, Upload
from minerisk.web.forms import TrainingForm
from minerisk.web.training_process import Trainer
from minerisk.workflow.graded import Graded
from minerisk.workflow.model import Model

_Item = TypeVar("_Item")
SERVED = "served"
"""The key of the model that the server was started with, which is never dropped."""


class NotFound(InputError):
    """A page asked for something that the app does not hold."""


class LRUStore(Generic[_Item]):
    """Items under keys that cannot be guessed. Past either bound, the least recently used go."""

    def __init__(self, most_items: int = 20, most_bytes: int = 200_000_000) -> None:
        self._most_items, self._most_bytes = most_items, most_bytes
        self._items: OrderedDict[str, tuple[_Item, int]] = OrderedDict()
        self._lock = Lock()

    def put(self, item: _Item, size: int) -> str:
        key = secrets.token_urlsafe(12)
        with self._lock:
            self._items[key] = item, size
            while len(self._items) > 1 and self._is_overfull():
                self._items.popitem(last=False)
        return key

    def get(self, key: str) -> _Item:
        with self._lock:
            if key not in self._items:
                raise NotFound(
                    "The app no longer holds this: it was restarted, or made room for newer "
                    "files. Open the file again."
                )
            self._items.move_to_end(key)
            return self._items[key][0]

    def newest_first(self) -> list[tuple[str, _Item]]:
        with self._lock:
            return [(key, item) for key, (item, _) in reversed(self._items.items())]

    def _is_overfull(self) -> bool:
        size = sum(size for _, size in self._items.values())
        return len(self._items) > self._most_items or size > self._most_bytes


@dataclass
class PastSites:
    upload: Upload
    choices: TrainingForm = field(default_factory=TrainingForm)


@dataclass
class OpenModel:
    name: str
    model: Model
    saved: bool
    """Whether the user has its file."""


@dataclass(frozen=True, eq=False)
class UploadedSites:
    upload: Upload
    reading: ReadOptions
    model_key: str


class Workspace:
    def __init__(self, served: OpenModel | None = None) -> None:
        self.served = served
        self.past_sites: LRUStore[PastSites] = LRUStore()
        self.new_sites: LRUStore[UploadedSites] = LRUStore()
        self.models: LRUStore[OpenModel] = LRUStore(most_items=50)
        self.trainer = Trainer(self._keep_trained)
        self.visited, self.quit = Event(), Event()
        self._last_graded: tuple[UploadedSites, Graded] | None = None

    def model(self, key: str) -> OpenModel:
        return self.served if key == SERVED and self.served else self.models.get(key)

    def open_models(self) -> list[tuple[str, OpenModel]]:
        return ([(SERVED, self.served)] if self.served else []) + self.models.newest_first()

    def graded(self, sites: UploadedSites) -> Graded:
        """Only the last result is kept, since it is far larger than the file that it came from."""
        last = self._last_graded
        if last is None or last[0] is not sites:
            table = open_table(sites.upload, sites.reading)
            last = self._last_graded = sites, self.model(sites.model_key).model.assess(table)
        return last[1]

    def holds_unsaved_work(self) -> bool:
        return self.trainer.busy or not all(each.saved for _, each in self.open_models())

    def _keep_trained(self, name: str, model: Model, size: int) -> str:
        return self.models.put(OpenModel(name, model, saved=False), size)
