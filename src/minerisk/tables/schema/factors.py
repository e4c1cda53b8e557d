"""What a model or a preset needs of a column."""

from collections.abc import Iterable, Sequence
from typing import Literal, Self

from pydantic import BaseModel

from minerisk.grading.formulas.computed_factors import Formulas
from minerisk.messages import InputError, Message, verbatim
from minerisk.tables.parsing.normalisation import header_key
from minerisk.tables.parsing.units import bare_key, known_unit, split_unit
from minerisk.tables.size_limits import MAX_CATEGORIES
from minerisk.tables.table import Table


class Factor(BaseModel, extra="forbid", allow_inf_nan=False):
    """An input of a model. It is stored in model files."""

    name: str
    kind: Literal["number", "category"]
    unit: str | None = None
    aliases: list[str] = []
    """Other headers that mean this factor."""
    other_columns: list[str] = []
    """Headers that look like this factor's, but are known to mean something else."""
    categories: list[str] = []
    codes: dict[str, float] = {}
    """Words that stand for a number factor's values. No other values are then possible."""
    lowest: float | None = None
    highest: float | None = None
    direction: Literal["rising", "falling", "free"] | None = None
    """Whether danger rises or falls as the factor grows. None leaves it to be learned."""
    formula: str | None = None
    """How a number is computed from other factors."""
    translations: dict[str, dict[str, str]] = {}
    """For the name and for words among the codes, their text in other languages."""

    def words(self, code_word: str = "") -> Message:
        """The name, or one of the codes' words, in the reader's language."""
        text = code_word or self.name
        return verbatim(text, self.translations.get(text, {}))

    def heading(self) -> Message:
        """The name in the reader's language, with the unit."""
        unit = f" ({self.unit})" if self.unit and not split_unit(self.name, self.unit)[1] else ""
        names = self.translations.get(self.name, {})
        return verbatim(self.name + unit, {lang: name + unit for lang, name in names.items()})

    def translated(self, lang: str) -> Self:
        """A copy with the name and words that a table in this language would use."""
        name = self.words().render(lang)
        aliases = [alias for alias in dict.fromkeys([self.name, *self.aliases]) if alias != name]
        codes = {self.words(word).render(lang): code for word, code in self.codes.items()}
        return self.model_copy(update={"name": name, "aliases": aliases, "codes": codes})

    def apart_from(self, headers: Iterable[str | None]) -> Self:
        """A copy that passes over these headers where another also fits."""
        others = {*self.other_columns, *filter(None, headers)}
        return self.model_copy(update={"other_columns": sorted(others)})


def formulas_of(factors: Sequence[Factor]) -> Formulas:
    """The factors' formulas, checked."""
    names = [factor.name if factor.kind == "number" else "" for factor in factors]
    return Formulas(names, {f.name: f.formula for f in factors if f.formula is not None})


def factors_of(table: Table, names: Iterable[str]) -> list[Factor]:
    """Describe a table's own columns as factors. Dates and text count as categories."""
    factors = [_factor(table, table.find(name)) for name in names]
    return [factor.apart_from(headers_for(table, factor) - {factor.name}) for factor in factors]


def headers_for(table: Table, factor: Factor) -> set[str]:
    """Every header that is the factor's name or an alias, whatever its unit."""
    names = (factor.name, *factor.aliases)
    keys = {key for name in names for key in (header_key(name), bare_key(name, factor.unit))}
    found = {h for key in keys for bare in (True, False) for h in table.named(key, bare)}
    if factor.unit and not known_unit(factor.unit):
        found |= {h for h in table.headers if bare_key(h, factor.unit) in keys}
    return found


def _factor(table: Table, header: str) -> Factor:
    aliases = [table.other_names[header]] if header in table.other_names else []
    if table.kind(header) in ("number", "empty"):
        table.refuse_ambiguous(header)
        return Factor(name=header, kind="number", unit=table.unit(header), aliases=aliases)
    categories = table.labels(header).labels
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            "Column '{column}' of {table} has more than the limit of {limit} categories. "
            "Leave it out with --ignore.",
            column=header,
            table=table.name,
            limit=f"{MAX_CATEGORIES:,}",
        )
    return Factor(name=header, kind="category", categories=categories, aliases=aliases)
