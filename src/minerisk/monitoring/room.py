"""The engine: one feed, any number of models, and the alarms that they raise."""

import secrets
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from math import inf
from pathlib import Path
from threading import Event, Thread

from minerisk.forecasting.history import CALIBRATING
from minerisk.messages import InputError, Message, say
from minerisk.monitoring.backlog import Backlog, Mark, Use
from minerisk.monitoring.channel import CLEAR_AFTER, Channel, Point
from minerisk.monitoring.journal import Journal
from minerisk.monitoring.models import Forecasting, Grading, forecast_quantities
from minerisk.report.templating import file_name
from minerisk.tables.log_reader import Line, LogBatch, LogReader
from minerisk.tables.table import ReadOptions
from minerisk.workflow.feeds.mqtt import Address, fresh_time
from minerisk.workflow.feeds.rows import no_limits, preset_quantities
from minerisk.workflow.feeds.samples import Sample, SampleReader
from minerisk.workflow.feeds.sensors import FeedSensor
from minerisk.workflow.feeds.sources import feed_batches
from minerisk.workflow.forecasts.model import ForecastModel
from minerisk.workflow.model import Model
from minerisk.workflow.presets.preset import Preset
from minerisk.workflow.watching.clock import SILENCE
from minerisk.workflow.watching.lines import Batch, Log, log_name

FEED = ""
"""The sensor's name in an alarm about the whole feed."""
PROGRESS = "control progress"
"""Where the register keeps how far the feed was read, and its sensors and models."""
AnyModel = Model | ForecastModel
_CHUNK_CHARACTERS = 30_000
_PAUSE_SECONDS = 0.2
_MARK_SECONDS = 30
_RETRY_SECONDS = 10
_LEAST_OVERDUE = 5
_WAIT_FOR_SENSORS = 30


@dataclass(frozen=True)
class Feed:
    name: str
    open: Callable[[Callable[[Message], None]], Generator[Batch]]
    """Is given a function for its notes. It must yield at least every second."""
    path: Path | None = None
    is_live: bool = False
    can_reopen: bool = True
    decimal: str | None = None

    @classmethod
    def of(
        cls, log: Log | Address, encoding: str | None = None, decimal: str | None = None
    ) -> "Feed":
        path = Path(log).absolute() if isinstance(log, str | Path) and log != "-" else None
        is_live, source = isinstance(log, Address), path or log
        name = str(source) if isinstance(source, Address) else log_name(source)

        def opened(tell: Callable[[Message], None]) -> Generator[Batch]:
            return feed_batches(source, encoding, False, tell)

        return cls(name, opened, path, is_live, is_live or path is not None, decimal)


class Room:
    """Follows the feed in a thread. Other threads only read its fields."""

    def __init__(
        self, feed: Feed, models: Sequence[AnyModel], preset: Preset | None, journal: Journal
    ) -> None:
        if not models and not preset:
            raise InputError("Choose a model or a preset. Without either, nothing has a limit.")
        self.feed, self.models, self.preset, self.journal = feed, models, preset, journal
        self._named: dict[str, AnyModel] = {}
        for number, model in enumerate(models, 1):
            name = file_name(model.name)
            self._named[f"{name} ({number})" if name in self._named else name] = model
        self._of_preset = preset_quantities(preset) if preset else []
        self.notes: deque[Message] = deque(maxlen=5)
        self.channels: dict[str, Channel] = {}
        self.run, self.version = "", 0
        """A screen starts anew with each run, and asks for what changed since its version."""
        self.beat, self.heard, self._longest_wait = time.monotonic(), -inf, 0.0
        self.is_catching_up = self.is_incomplete = False
        self.problem: Message | None = None
        """Why no readings can arrive."""
        self._stopped, self._thread = Event(), Thread(target=self._keep_running, daemon=True)

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def is_overdue(self) -> bool:
        """Whether the next reading is late, though perhaps not yet late enough for an alarm."""
        waited = time.monotonic() - self.heard - _LEAST_OVERDUE
        if waited <= 2.5 * self._longest_wait:
            return False
        steps = filter(None, (own.usual_step for own in list(self.channels.values())))
        return waited > min((2.5 * step for step in steps), default=SILENCE)

    def start(self) -> None:
        self.journal.begin(self.feed.name)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self.is_alive:
            self._thread.join(10)

    def _keep_running(self) -> None:
        while True:
            try:
                self.follow()
                problem = say("the feed has ended")
            except InputError as error:
                problem = error.message
            except Exception as error:
                name = type(error).__name__
                problem = say("minerisk failed through a fault of its own: {name}.", name=name)
            if self._stopped.is_set():
                return
            self._set_problem(problem)
            if not self.feed.can_reopen or self._stopped.wait(_RETRY_SECONDS):
                return

    def follow(self) -> None:
        """Read the feed until it ends, or until the room is stopped."""
        self._prepare()
        waiting: list[Line] = []
        due = 0.0
        with closing(self.feed.open(self._tell)) as arriving:
            for batch in arriving:
                if self._stopped.is_set():
                    break
                self._reader.guessed_encoding = batch.guessed_encoding
                for use, lines in self._backlog.sort(batch):
                    if use == "new":
                        waiting += lines
                    else:
                        self._take(lines, use)
                self.beat = started = time.monotonic()
                if batch.problem:
                    self._set_problem(batch.problem)
                # Lines that trickle in are gathered, since each batch has a cost of its own.
                if started >= due or batch.ends_file or len(waiting) > 1_000:
                    self._take(waiting, "new", batch.ends_file)
                    if self._stopped.is_set():
                        break
                    self._check(time.monotonic())
                    due, waiting = started + min(_PAUSE_SECONDS, 3 * (self.beat - started)), []
        self._keep_mark()

    def _prepare(self) -> None:
        named = self._named.items()
        self._forecasts = [Forecasting(m, n) for n, m in named if isinstance(m, ForecastModel)]
        self._gradings = [Grading(model, n) for n, model in named if isinstance(model, Model)]
        forecasts = [own.model for own in self._forecasts]
        known = forecast_quantities(forecasts)
        known += [own for grading in self._gradings for own in grading.grader.known]
        self._known = known = known + self._of_preset
        words = [word for model in forecasts for word in model.forecaster.calibration]
        self._samples = SampleReader(known, words, is_live=self.feed.is_live)
        names = [name for own in known for name in (own.factor.name, *own.factor.aliases)]
        self._reader = LogReader(self.feed.name, ReadOptions(decimal=self.feed.decimal), names)
        self.journal.flush()
        kept = self.journal.register.app_state.get(PROGRESS, {})
        kept = kept if kept.get("feed") == self.feed.name else {}
        for dropped in set(kept.get("models", ())) - self._named.keys():
            for entry in self.journal.active():
                if f"{entry.sensor} ".startswith(f"{dropped} "):
                    self.journal.end(entry.sensor)
        self._mark: Mark | None = kept.get("mark")
        self._expected: dict[str, float] = kept.get("sensors", {})
        """The sensors from before a restart, each with its longest silence."""
        self._backlog = Backlog(self.feed.path, self._mark)
        self._marked = 0.0
        self._started, self._first_heard, self._good_lines = time.monotonic(), inf, 0
        self._late_since, self._sensors = -inf, dict[FeedSensor, None]()
        self._failed: dict[str, Message] = {}
        self.channels, self.run, self.heard = {}, secrets.token_hex(4), -inf

    def _tell(self, note: Message) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _set_problem(self, problem: Message) -> None:
        self.problem = problem
        self.journal.add(FEED, "fault feed", problem)

    def _take(self, lines: list[Line], use: Use, ends_file: bool = False) -> None:
        """In chunks, so that the screen goes on while a long log is read."""
        size = max(1, _CHUNK_CHARACTERS * len(lines) // (1 + sum(len(own.text) for own in lines)))
        for start in range(0, max(len(lines), ends_file), size):
            if self._stopped.is_set():
                return
            chunk, is_last = lines[start : start + size], start + size >= len(lines)
            is_old = bool(chunk) and chunk[-1].number <= self._backlog.last_line
            self.is_catching_up = not is_last or use == "headers"
            # Old lines are as old as the file, so a log that stopped last week is silent at once.
            now = self._started - self._backlog.age if is_old else time.monotonic()
            changes = self.journal.changes
            for batch in self._reader.read(chunk, ends_file and is_last):
                if use != "headers":
                    self._read(batch, now, self.journal if use == "new" else None)
            if use == "new" and chunk:
                self._report_lateness(now)
                self._mark = self._backlog.mark(chunk[-1])
            elif use == "replay":
                for channel in self.channels.values():
                    channel.lateness = None
            self.version, self.beat = self.version + 1, time.monotonic()
            if changes != self.journal.changes or self.beat > self._marked + _MARK_SECONDS:
                self._keep_mark()
        if ends_file:
            self._backlog.begin_file()

    def _keep_mark(self) -> None:
        steps = {name: own.usual_step or 0 for name, own in self.channels.items() if not own.grades}
        sensors = self._expected | {name: max(SILENCE, 2.5 * step) for name, step in steps.items()}
        self.journal.keep(
            PROGRESS,
            {
                "feed": self.feed.name,
                "mark": self._mark,
                "sensors": sensors,
                "models": [*self._named],
            },
        )
        self._marked = time.monotonic()

    def _read(self, batch: LogBatch, now: float, journal: Journal | None) -> None:
        samples = self._samples.read(batch)
        if self._sensors is not self._samples.sensors:
            # The sensors were renamed, now that their places are known.
            for name in self.channels:
                self.journal.end(name)
            self._forecasts = [Forecasting(own.model, own.name) for own in self._forecasts]
            self._sensors, self.channels = self._samples.sensors, {}
            self.run = secrets.token_hex(4)
        points = list(map(_point, samples))
        for forecast in self._forecasts:
            forecast.add_to(samples, points)
        found: dict[Channel, list[Point]] = defaultdict(list)
        for sample, point in zip(samples, points, strict=True):
            channel = self.channels.get(sample.sensor.name) or self._add(sample.sensor, now)
            found[channel].append(point)
        for grading in self._gradings:
            for name, own in self._graded(grading, batch, samples).items():
                if name not in self.channels:
                    self.channels[name] = Channel(name, now, grades=grading.model.grades)
                found[self.channels[name]] += own
        for channel, own in found.items():
            channel.read(own, self._samples.moment, now, self.version + 1, journal)
        if (heard := max((c.heard for c in found), default=-inf)) > self.heard:
            wait = heard - self.heard if self.heard >= self._started else 0.0
            self._longest_wait = max(0.9 * self._longest_wait, min(wait, SILENCE))
            self.heard, self._first_heard = heard, min(self._first_heard, time.monotonic())
            self.problem = None
        elif samples and self.feed.is_live and all(sample.time == -inf for sample in samples):
            self._tell(say("Some messages are stale: their time is far from this computer's."))
        for line in batch.lines:
            cause = batch.faults.get(line.number)
            self._good_lines = 0 if cause else self._good_lines + 1
            if cause and journal:
                text = say("line {line}: {cause}", line=line.number, cause=cause)
                journal.add(FEED, "fault line", text)

    def _graded(
        self, grading: Grading, batch: LogBatch, samples: list[Sample]
    ) -> dict[str, list[Point]]:
        """A model that does not fit the feed is a fault, but the limits are still watched."""
        try:
            found = grading.points(batch, samples if self._samples.is_long else None)
        except InputError as error:
            self._failed[grading.name] = error.message
            return {}
        self._failed.pop(grading.name, None)
        if not self.feed.is_live:
            return found
        return {n: [p._replace(time=fresh_time(p.time)) for p in own] for n, own in found.items()}

    def _add(self, sensor: FeedSensor, now: float) -> Channel:
        streams = [own.stream for own in self._forecasts if own.sensor is sensor]
        clear_after = max((stream.clear_after for stream in streams), default=CLEAR_AFTER)
        silence = min((stream.silence for stream in streams), default=None)
        channel = Channel(sensor.name, now, sensor.unit, sensor.limits, (), clear_after, silence)
        self.channels[sensor.name] = channel
        return channel

    def _check(self, now: float) -> None:
        """The alarms that no single reading raises."""
        journal, channels = self.journal, list(self.channels.values())
        if self._backlog.has_skipped:
            self._tell(say("The log is long, so only its last part was read."))
        for channel in channels:
            channel.check_silence(now, self.version + 1)
            channel.report(journal)
        self._report_lateness(now)
        self.version += 1
        if self.heard == -inf:
            if now - self._started > SILENCE:
                seconds = f"{now - self._started:.0f}"
                journal.add(FEED, "fault", say("no reading for {seconds} s", seconds=seconds))
            if self.feed.path and not self.feed.path.exists():
                self._set_problem(say("the file {name} is not there", name=self.feed.name))
            return
        for name, longest in self._expected.items():
            if name not in self.channels and self.heard - self._first_heard > longest:
                journal.add(name, "fault", say("no reading since minerisk was started"))
        if not self.problem:
            journal.end_one(FEED, "fault feed")
        if self._good_lines >= CLEAR_AFTER:
            journal.end_one(FEED, "fault line")
        # In a long feed, a sensor may simply not have had its turn yet.
        has_waited = not self._samples.is_long or now - self._first_heard > _WAIT_FOR_SENSORS
        has_limits = any(channel.limits for channel in channels)
        lacks = {
            (FEED, "fault limits"): None if has_limits or self.models else no_limits(self._known)
        }
        runners: list[Forecasting | Grading] = [*self._forecasts, *self._gradings]
        lacks |= {
            (own.name, "fault model"): self._failed.get(own.name) or own.lack for own in runners
        }
        self.is_incomplete = any(lacks.values())
        for (name, kind), lack in lacks.items():
            if not lack:
                journal.end_one(name, kind)
            elif has_waited:
                journal.add(name, kind, lack)

    def _report_lateness(self, now: float) -> None:
        """When the whole feed is late, one alarm says so, and not one for each sensor."""
        channels, journal = list(self.channels.values()), self.journal
        late = sum(channel.is_late or channel.lateness is not None for channel in channels)
        is_general = late >= 0.9 * len(channels) > 1
        for channel in channels:
            if channel.lateness:
                if is_general or now - self.heard > (now - channel.heard) / 2:
                    journal.add(FEED, "fault", *channel.lateness)
                    self._late_since = self.heard if channel.lateness[1] is None else -inf
                else:
                    channel.report_lateness(journal)
                channel.lateness = None
        if self.heard > self._late_since and not all(channel.is_late for channel in channels):
            journal.end_one(FEED, "fault")


def _point(sample: Sample) -> Point:
    reached, fault = sample.sensor.check(sample.time, sample.value, sample.status)
    return Point(sample.time, sample.value, reached, fault, sample.status == CALIBRATING)
