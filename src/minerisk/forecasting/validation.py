"""Testing a forecast on later rows, and choosing for each limit the rule that warns."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from minerisk.forecasting.events import FEW_EVENTS, Events, EventScore, Record
from minerisk.forecasting.fitting import fit_rise
from minerisk.forecasting.forecaster import at_limit, chances_of
from minerisk.forecasting.history import Past
from minerisk.forecasting.rise import RiseModel
from minerisk.utils.array_types import Bools, Floats, Ints

BLOCKS = 6
"""Each block but the first is forecast from those before it. The second only sets the cuts."""
_LOWEST_CUT, _UNTESTED_CUT = 0.01, 0.05
_CHUNK_ROWS, _MOST_FORECASTS = 16_384, 700_000


class Rule(NamedTuple):
    """How one limit is warned of, and how the model did on the rows that tested it."""

    cut: float
    level: float
    uses_model: bool
    events: Events
    chances: Floats
    on: Bools
    """Where the model's held alarm was on."""
    in_advance: EventScore
    """The score if each block's cut, like its model, comes only from earlier rows."""

    @property
    def on_as_saved(self) -> Bools:
        """Where the held alarm of the rule that is used was on."""
        return self.on if self.uses_model else at_limit(self.events.held_readings, self.level)


def validate(
    past: Past,
    record: Record,
    ready: Bools,
    limits: Floats,
    miss_rate: float,
    seed: int,
    progress: Callable[[float], None],
) -> tuple[RiseModel, list[Rule]]:
    """The model of all rows, and each limit's rule. ``past`` holds the rows of the ``record``.

    A row is ``ready`` if it has enough history to be forecast.
    """
    times, rows = record.times, np.flatnonzero(ready)
    learnable = learnable_rows(past, record, ready)
    starts = learnable[np.arange(1, BLOCKS) * len(learnable) // BLOCKS]
    blocks = list(pairwise([*starts.tolist(), len(times)]))
    # A limit without events is judged by those at a high reading instead.
    levels = np.append(limits, np.quantile(record.readings[: starts[1]], 0.95, method="higher"))
    chances = np.zeros((len(times), len(levels)))
    # In a very long log, a forecast stands for the next few rows too.
    stride = 1 + len(rows) // _MOST_FORECASTS
    for done, (start, end) in enumerate(blocks):
        progress(done / BLOCKS)
        # No training row's horizon may reach into the block.
        earlier = learnable[times[learnable] + 1.2 * record.horizon < times[start]]
        rise = fit_rise(past, earlier, record.peaks, seed)
        tested = rows[(rows >= start) & (rows < end)]
        for chunk in np.array_split(tested, 1 + len(tested) // _CHUNK_ROWS):
            found = chances_of(rise, past, chunk[::stride], levels)[0]
            chances[chunk] = found.repeat(stride, axis=0)[: len(chunk)]
    progress(1 - 1 / BLOCKS)
    test = _Test(record, ready, blocks, miss_rate)
    rules: list[Rule] = []
    lower: Bools = np.ones(len(times), dtype=bool)
    for k, limit in enumerate(limits.tolist()):
        rule, alarm = test.rule(limit, chances[:, k], lower)
        if not len(rule.events):
            stand_in = rules[-1] if rules else test.rule(levels[-1], chances[:, -1], lower)[0]
            rule = rule._replace(uses_model=stand_in.uses_model)
        lower = alarm if rule.uses_model else at_limit(record.readings, rule.level)
        rules.append(rule)
    return fit_rise(past, learnable, record.peaks, seed), rules


def learnable_rows(past: Past, record: Record, ready: Bools) -> Ints:
    """One row of each tick, if its history and its outcome are both known."""
    rows = np.flatnonzero(ready & ~np.isnan(record.peaks))
    first: Ints = rows[np.diff(past.tick[rows], prepend=-1) > 0]
    return first


class _Test(NamedTuple):
    record: Record
    ready: Bools
    blocks: list[tuple[int, int]]
    miss_rate: float

    def rule(self, limit: float, chances: Floats, lower: Bools) -> tuple[Rule, Bools]:
        """The model warns of a limit only while the ``lower`` limit is warned of too."""
        record, places = self.record, np.arange(len(chances))
        forecast, tested = (self.ready & (places >= start) for start, _ in self.blocks[:2])
        known, events = Events(record, limit, forecast), Events(record, limit, tested)
        scores = chances * lower
        held, reached = events.held(scores), at_limit(record.readings, limit)
        cut, forward = self._cut(events, held, len(held)), reached.copy()
        for start, end in self.blocks:
            forward[start:end] |= scores[start:end] >= self._cut(known, held, start)
        alarm = reached | (scores >= cut)
        on = events.held(alarm) > 0
        own = events.score(on)
        beats = own.beats(events.plain_threshold(own.warned)[1])
        in_advance = events.score(events.held(forward) > 0)
        return Rule(cut, self._level(events), beats, events, chances, on, in_advance), alarm

    def _cut(self, events: Events, held: Floats, end: int) -> float:
        """The chance at which to warn, from the rows before ``end``."""
        cut = events.cut_for(held, self.miss_rate, end)
        if (events.starts < end).sum() < FEW_EVENTS:
            cut = min(cut, _UNTESTED_CUT)
        return min(0.5, max(cut, _LOWEST_CUT, events.lowest_cut(held, end)))

    def _level(self, events: Events) -> float:
        held, record = events.held_readings, self.record
        level = events.cut_for(held, self.miss_rate)
        if len(events) < FEW_EVENTS:
            large_rise = np.nanquantile(record.peaks - record.readings, 0.99)
            level = min(level, events.limit - float(large_rise))
        if level < (lowest := events.lowest_cut(held)):
            # The next reading that the sensor can show is easier to state, and warns alike.
            level = float(record.readings.min(where=record.readings >= lowest, initial=np.inf))
        return min(level, events.limit)
