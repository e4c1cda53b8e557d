"""One training or comparison at a time, whose state in the register is always true.

The app that runs a job holds a lock on a file beside the register. The system frees the lock if
the app dies. So a job that is recorded as running while the lock is free was cut off.
"""

import json
import multiprocessing
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import PurePath
from threading import RLock, Thread
from typing import Any

from filelock import FileLock, Timeout

from minerisk.messages import InputError, say
from minerisk.register.register import Register
from minerisk.register.storage.documents import StoredResult
from minerisk.tables.table import Source, Upload
from minerisk.web.jobs.figures import Figures, Result, State, scored
from minerisk.web.jobs.process import work
from minerisk.workflow.persistence.load import load_site_model
from minerisk.workflow.results.summaries import CompareSummary

_UNSEEN = "unseen job"


@dataclass
class Run:
    result: StoredResult
    figures: Figures
    process: BaseProcess

    @property
    def running(self) -> bool:
        return self.figures.state == "running"


class Runner:
    def __init__(self, register: Register) -> None:
        self.run: Run | None = None
        self._register = register
        self._lock = RLock()
        self._job_lock = FileLock(f"{register.path}.lock", timeout=0, thread_local=False)

    @property
    def busy(self) -> bool:
        return self.run is not None and self.run.running

    def start(
        self, kind: str, table_id: int, options: dict[str, Any], source: Source | None = None
    ) -> None:
        """``source`` is used in place of the stored table. A second click starts nothing more."""
        upload = self._register.tables.open(table_id)
        with self._lock:
            own = self.run.result if self.run and self.busy else None
            if own and (own.kind, own.table_id) == (kind, table_id):
                return
            if own or not self._take_over():
                raise InputError("Another training is running. Wait for it, or cancel it.")
            try:
                self._launch(
                    table_id, upload.name, (kind, upload if source is None else source, options)
                )
            except BaseException:
                self._job_lock.release()
                raise

    def stop(self, state: State, result_id: int | None = None) -> None:
        """End the running job, or only the one that is named."""
        with self._lock:
            if self.run and self.busy and result_id in (None, self.run.result.id):
                self.run.process.kill()
                self._end(self.run, Figures(state=state))

    def current(self, stored: StoredResult) -> Result:
        """A result as it stands now."""
        with self._lock:
            if self.run and self.run.result.id == stored.id:
                return Result.model_construct(**dict(self.run.result), now=self.run.figures)
            if stored.figures.get("state") == "running" and not self.busy:
                if self._take_over():
                    self._job_lock.release()
                stored = self._register.results.get(stored.id)
        return Result.model_construct(**dict(stored), now=Figures(**stored.figures))

    def unseen(self) -> Result | None:
        """The last job, until the user has seen how it ended."""
        with suppress(InputError):  # It has been deleted.
            if result_id := self._register.app_state.get(_UNSEEN):
                return self.current(self._register.results.get(result_id))
        return None

    def mark_seen(self, result: Result) -> None:
        with self._lock, suppress(InputError):  # A full disk must not hide the page.
            if result.now.state != "running" and self._register.app_state.get(_UNSEEN) == result.id:
                self._register.app_state.set(_UNSEEN, None)

    def _take_over(self) -> bool:
        """Take the lock, unless another app is running a job. Record the jobs that were cut off."""
        try:
            self._job_lock.acquire()
        except Timeout:
            return False
        except OSError as error:
            raise InputError(
                "Cannot write beside the register {path}: {cause}.",
                path=self._register.path,
                cause=error.strerror or error,
            ) from error
        with suppress(InputError):
            for result in self._register.results.all():
                if result.figures.get("state") == "running":
                    self._register.results.update(result.id, figures={"state": "interrupted"})
        return True

    def _launch(self, table_id: int, name: str, job: tuple[str, Source, dict[str, Any]]) -> None:
        running = {"state": "running"}
        result = self._register.results.add(job[0], name, figures=running, table_id=table_id)
        self._register.app_state.set(_UNSEEN, result.id)
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=work, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        self.run = Run(result, Figures(state="running", message=say("Starting…")), process)
        Thread(target=self._follow, args=(self.run, ours, job), daemon=True).start()

    def _follow(self, run: Run, pipe: Connection, job: object) -> None:
        failure = say(
            "Training stopped unexpectedly, perhaps for lack of memory. Try again, or with a "
            "smaller table."
        )
        try:
            with pipe, suppress(EOFError, OSError):
                # On Windows, a process that dies before it has taken its pipe leaves that open.
                if pipe not in wait([pipe, run.process.sentinel]):
                    return
                pipe.recv()
                pipe.send(job)
                while isinstance(news := pipe.recv(), dict):
                    with self._lock:
                        if run.running:
                            run.figures = run.figures.model_copy(update=news)
                self._finish(run, news)
        except InputError as error:
            failure = error.message
        finally:
            self._end(run, Figures(state="failed", message=failure))
            run.process.join()

    def _finish(self, run: Run, made: bytes | CompareSummary | InputError) -> None:
        if isinstance(made, InputError):
            raise made
        results, result = self._register.results, run.result
        with self._lock:
            if not run.running:
                return
            if isinstance(made, bytes):
                model = load_site_model(Upload(PurePath(result.name).stem + ".model", made))
                stored = self._register.models.add(model, table_id=result.table_id)
                run.result = results.update(result.id, model_id=stored.id)
                training = model.training
                self._end(run, scored(training.rows, training.pooled_scores, training.method))
            else:
                results.update(result.id, data=json.dumps(made.model_dump()).encode())
                self._end(run, scored(made.rows, made.pooled_scores, made.best))

    def _end(self, run: Run, figures: Figures) -> None:
        """The first end stands. If it cannot be stored, it is shown until the app stops."""
        with self._lock:
            if run.running:
                run.figures = figures
                try:
                    self._register.results.update(run.result.id, figures=figures.model_dump())
                    self.run = None
                except InputError:
                    pass
                finally:
                    self._job_lock.release()
