"""The factors that a treatment may change: from the options or the preset to lists of values."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from minerisk.messages import InputError, Message
from minerisk.tables.parsing.cells import cell_text, read_number
from minerisk.tables.parsing.normalisation import header_key, label_key
from minerisk.tables.parsing.units import convert, convertible, same_unit
from minerisk.utils.array_types import Floats
from minerisk.utils.text import number_text, shown
from minerisk.workflow.graded import Graded
from minerisk.workflow.presets.preset import Treatment

Bound: TypeAlias = float | str | None
Changes: TypeAlias = str | Sequence[str] | Mapping[str, tuple[Bound, Bound] | None] | None
Costs: TypeAlias = str | Sequence[str] | Mapping[str, float] | None

_FEWEST_STEPS = 50
"""A factor's past range is cut into between this many round steps and ten times as many."""
_SKEW = 10
"""Changes are measured as ratios if a factor's past values reach this many times their median."""
_NAME_END, _COLON = re.compile("[=＝,，]"), re.compile("[:：]")
_COMMA = re.compile(r"(?<!\d)[,，]|[,，](?!\d)")


class FactorColumn:
    """A numeric factor as the table writes it: under its header, and in the table's own unit."""

    def __init__(self, graded: Graded, place: int) -> None:
        self.place, self.factor = place, graded.model.factors[place]
        self.header, table = graded.matched.headers[self.factor.name], graded.table
        self.in_table = self.header in table.column_positions
        needed = self.factor.unit or ""
        stated = table.header_unit(self.header, self.factor.unit) if self.in_table else None
        written = stated or (table.unit(self.header) if self.in_table else None)
        self.unit = written if written and convertible(written, needed) else needed
        self.is_converted = not same_unit(self.unit, needed)
        self.unit_in_cells = self.is_converted and not stated
        self._shown_unit = self.unit if self.unit_in_cells else graded.display.cell_units[place]
        worded = self.factor.codes and self.in_table and table.kind(self.header) != "number"
        self._words = {code: word for word, code in reversed(self.factor.codes.items()) if worded}

    def to_model(self, values: Floats) -> Floats:
        return convert(values, self.unit, self.factor.unit or "") if self.is_converted else values

    def to_table(self, values: Floats) -> Floats:
        return convert(values, self.factor.unit or "", self.unit) if self.is_converted else values

    def cell(self, value: float) -> float | str:
        """What to type for a value in the table's unit."""
        if self.unit_in_cells:
            return f"{number_text(value)} {self.unit}"
        return self._words.get(value, value)

    def words(self, value: float) -> Message | str:
        if word := self._words.get(value):
            return self.factor.words(word)
        return f"{shown(value, 12)} {self._shown_unit or ''}".strip()

    def read(self, given: Bound) -> float | None:
        """A bound in the table's unit. It may name another unit, or be one of the codes' words."""
        if not (text := cell_text(given).strip()):
            return None
        codes = {label_key(word): code for word, code in self.factor.codes.items()}
        if label_key(text) in codes:
            return codes[label_key(text)]
        number = read_number(text)
        unit = number.unit or self.unit
        if number.status != "exact" or not convertible(unit, self.unit):
            raise InputError(
                "'{text}' is no bound for '{column}'. Give numbers, as in --change \"Span=10:40\".",
                text=text,
                column=self.header,
            )
        return float(convert(np.array([number.value]), unit, self.unit)[0])


@dataclass
class Changeable:
    column: FactorColumn
    sign: int
    """1 if the factor grows to make a site safer, or else -1."""
    values: Floats
    """The values that it may take, in the table's unit, safest last."""
    weight: float
    """The size of a change by one unit of its scale: its cost, or its share of the past range."""
    log_offset: float | None
    """If changes are measured as ratios: what is added before the logarithm, so that 0 has one."""
    work: Message | None

    def scaled(self, values: Floats) -> Floats:
        """Values in the table's unit, on a scale where a safe change adds its own size."""
        if self.log_offset:
            values = np.log(np.maximum(values, 0) + self.log_offset)
        return self.sign * self.weight * values


def changeable_factors(
    graded: Graded, change: Changes, costs: Costs
) -> tuple[list[Changeable], bool]:
    """The factors named in ``change``, or else the preset's; and whether they all have costs."""
    model, names = graded.model, graded.model.grader.encoder.names
    known = model.preset.treatments if model.preset else []
    preset = {names.index(own.factor): own for own in known if own.factor in names}
    bounds = _by_factor(graded, change) or {j: None for j in preset if model.grader.signs[j]}
    if not bounds:
        raise InputError(
            "Name the factors that can be changed with --change. These have a direction: {names}.",
            names=", ".join(np.array(graded.inputs)[model.grader.signs != 0]) or "-",
        )
    for j in bounds:
        _check_changeable(graded, j)
    columns = {j: FactorColumn(graded, j) for j in bounds}
    prices = _prices(graded, columns, preset, costs)
    found = []
    for j, column in columns.items():
        own, sign = preset.get(j), -int(model.grader.signs[j])
        low, median, high = column.to_table(np.array(model.ranges.get(names[j], (0.0,) * 3)))
        values = _values(graded, column, (low, high), _bounds(column, bounds[j], own))
        is_skewed = low >= 0 and 0 < _SKEW * median < high
        offset = median / _SKEW if is_skewed and not prices else None
        span = math.log((high + offset) / (low + offset)) if offset else high - low
        weight = prices[j] if prices else 1 / (span or 1)
        work = model.preset.words(own.name) if model.preset and own and own.name else None
        found.append(Changeable(column, sign, values[::sign], weight, offset, work))
    return found, bool(prices)


def as_options(given: Changes | Costs) -> object:
    """``change`` or ``costs`` as the command line takes them."""
    if not isinstance(given, Mapping):
        return given
    values = (own if isinstance(own, tuple | list) else [own] for own in given.values())
    texts = zip(given, (":".join(map(cell_text, own)) for own in values), strict=True)
    return [f"{name}={text}".removesuffix("=") for name, text in texts]


def _check_changeable(graded: Graded, factor: int) -> None:
    grader, headers = graded.grader, graded.inputs
    if sources := grader.formulas.sources.get(factor):
        raise InputError(
            "'{column}' is computed from {sources}. Change one of those, and it will follow.",
            column=headers[factor],
            sources=", ".join(headers[j] for j in sources),
        )
    if not grader.encoder.numeric[factor]:
        raise InputError("'{name}' holds categories, so it has no direction.", name=headers[factor])
    if not grader.signs[factor]:
        raise InputError(
            "'{column}' has no direction in this model, so no change of it is known to be safe. "
            "If its physics is plain, train again with it in --rising or --falling.",
            column=headers[factor],
        )


def _by_factor(graded: Graded, given: Changes | Costs) -> dict[int, object]:
    """From a mapping, or from texts such as "Span=:40", the value given for each factor."""
    places = {header: j for j, header in enumerate(graded.inputs)}
    keys = {
        header_key(name): j
        for j, factor in enumerate(graded.model.factors)
        for name in (*factor.aliases, factor.name)
    }

    def is_name(text: str) -> bool:
        key = header_key(text)
        return key in keys or any(graded.table.named(key, bare) for bare in (False, True))

    def pairs(text: str) -> Iterator[tuple[str, object]]:
        """A comma separates factors, unless it is part of a header or a number."""
        while text.strip():
            ends = [*(mark.start() for mark in _NAME_END.finditer(text)), len(text)]
            end = next((end for end in reversed(ends) if is_name(text[:end])), ends[0])
            name, value, text = text[:end], None, text[end:]
            if text.startswith(("=", "＝")):
                value, *rest = _COMMA.split(text[1:], maxsplit=1)
                text = "".join(rest)
            else:
                text = text[1:]
            if name.strip() or value:
                yield name, value

    named: list[tuple[str, object]]
    if isinstance(given, Mapping):
        named = [(str(name), value) for name, value in given.items()]
    else:
        texts = [] if given is None else [given] if isinstance(given, str) else given
        named = [pair for text in texts for pair in pairs(str(text))]
    found: dict[int, object] = {}
    for name, value in named:
        if (j := places.get(name, keys.get(header_key(name)))) is None:
            j = places.get(graded.table.find(name.strip()))
        if j is None:
            raise InputError(
                "'{column}' is no input, so it has no direction. The inputs are: {inputs}.",
                column=name,
                inputs=", ".join(places),
            )
        if found.setdefault(j, value) != value:
            raise InputError("'{column}' is named twice, with different values.", column=name)
    return found


def _prices(
    graded: Graded, columns: dict[int, FactorColumn], preset: dict[int, Treatment], costs: Costs
) -> dict[int, float]:
    """The cost of one of the table's units, for every factor or for none."""
    prices = {
        j: cost * float(np.ptp(column.to_model(np.arange(2.0))))
        for j, column in columns.items()
        if j in preset and (cost := preset[j].cost)
    }
    for j, given in _by_factor(graded, costs).items():
        number = read_number(cell_text(given))
        if j not in columns or number.status != "exact" or not 0 < number.value < math.inf:
            raise InputError(
                "The cost of '{column}' cannot be used. Give a number above 0, for a factor that "
                'is changed, as in --cost "Span=1200".',
                column=graded.inputs[j],
            )
        prices[j] = number.value
    lacking = [own.header for j, own in columns.items() if j not in prices]
    if lacking and costs:
        raise InputError(
            "Plans can be compared by cost only if every factor has one. Give --cost for: {names}.",
            names=", ".join(lacking),
        )
    return {} if lacking else prices


def _bounds(column: FactorColumn, given: object, preset: Treatment | None) -> tuple[float, float]:
    """In the table's unit. Each end is the user's, or else the preset's, or else open."""
    ends = _COLON.split(given) if isinstance(given, str) and given.strip() else given or (None,) * 2
    if not isinstance(ends, Sequence) or len(ends) != 2:
        raise InputError(
            "Give the bounds of '{column}' as LOW:HIGH. Either may be left out, as in "
            '--change "Span=10:".',
            column=column.header,
        )
    stated = np.array([preset.lowest, preset.highest] if preset else [None, None], dtype=float)
    own = np.array([column.read(end) for end in ends], dtype=float)
    low, high = np.where(np.isnan(own), column.to_table(stated), own)
    if low > high:
        raise InputError("The lowest value of '{name}' is above its highest.", name=column.header)
    return np.fmax(low, -np.inf), np.fmin(high, np.inf)


def _values(
    graded: Graded, column: FactorColumn, past: tuple[float, float], bounds: tuple[float, float]
) -> Floats:
    """Ascending: the codes, or the round figures, that lie within the bounds and the past range."""
    low, high = max(past[0], bounds[0]), min(past[1], bounds[1])
    cases = graded.grader.domain.cases[:, column.place]
    if column.factor.codes:
        values = np.unique(list(column.factor.codes.values()))
    else:
        whole = not column.is_converted and not np.nan_to_num(cases % 1).any()
        own = column.to_table(cases)
        small = np.quantile(own[own > 0], 0.05) if past[0] >= 0 and (own > 0).any() else np.inf
        span = past[1] - past[0]
        values = round_figures(low, high, span, float(small), whole) if low <= high else np.empty(0)
    if not len(values := values[(low <= values) & (values <= high)]):
        raise InputError(
            "The bounds of '{column}' leave no value that past sites cover: {low} to {high}.",
            column=column.header,
            low=shown(float(past[0])),
            high=shown(float(past[1])),
        )
    return values


def round_figures(low: float, high: float, span: float, small: float, whole: bool) -> Floats:
    """Figures that an engineer would write, from ``low`` to ``high`` in a range of length ``span``.

    Values down to ``small`` keep two significant digits, as 0.015 does among 0 to 300.
    """
    if not span:
        return np.array([low])
    power = math.floor(math.log10(span / _FEWEST_STEPS))
    finest = int(np.clip(np.floor(np.log10(small)) - 1, power - 8, power))
    least = 0 if whole else finest - 2

    def multiples(start: float, stop: float, power: int) -> list[float]:
        step = 10.0 ** (power := max(power, least))
        counts = range(math.ceil(round(start / step, 6)), math.floor(round(stop / step, 6)) + 1)
        return [float(f"{count}e{power}") for count in counts]

    figures = multiples(low, high, power)
    for own in range(finest, power):
        figures += multiples(low, min(high, 10.0 ** (own + 2)), own)
    # The ends themselves are allowed, so they are only rounded inward to two more digits.
    figures += multiples(low, low + 10.0 ** max(finest, least), finest - 2)[:1]
    figures += multiples(high - 10.0 ** max(power, least), high, power - 2)[-1:]
    return np.unique(figures)
