"""What a preset holds, and reading one."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from minerisk.grading.formulas.expression import parse
from minerisk.grading.formulas.grade_rule import GradeRule
from minerisk.grading.safety.legal_limits import Limit, check_named
from minerisk.messages import InputError, Message, say, verbatim
from minerisk.tables.parsing.normalisation import header_key, label_key
from minerisk.tables.schema.factors import Factor, formulas_of
from minerisk.tables.size_limits import MAX_COLUMNS, MAX_GRADES
from minerisk.tables.table import Upload
from minerisk.utils.files import read_errors_explained
from minerisk.workflow.presets.built_in import BUILT_IN, PRESET_NAMES

FORMAT = 2
MAX_PRESET_BYTES = 1_000_000
MAX_RULES = 20
_TITLES = (
    say("Goaf: nine factors, ranks 1 to 3"),
    say("Gas: four readings, levels 0 to 4"),
    say("Open stope: stability number and hydraulic radius"),
    say("Rockburst: stress, strength and stored energy"),
    say("Tunnel squeezing: depth, rock quality and support"),
)
TITLES = dict(zip(BUILT_IN, _TITLES, strict=True))
"""How a list of choices shows each built-in preset."""
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_CHINESE = re.compile("[一-鿿]")


class Grade(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    label: str = Field(min_length=1)
    name: str = ""
    """The grade in words, which a table may hold in place of the label."""
    aliases: list[str] = []

    def other_names(self) -> list[str]:
        return [word for word in (self.name, *self.aliases) if word]


class Treatment(BaseModel, extra="forbid", allow_inf_nan=False):
    """A factor that the mine can change. The bounds and the cost are in the factor's unit."""

    factor: str
    name: str = ""
    """The work that changes it, such as "backfill"."""
    lowest: float | None = None
    highest: float | None = None
    cost: float | None = Field(default=None, gt=0)
    """Of changing the factor by one unit."""


class Rule(BaseModel, extra="forbid"):
    """A chart that the mine already uses, as a formula that gives a grade."""

    name: str = Field(min_length=1)
    formula: str
    source: str = ""
    axes: list[str] = []
    """For a formula of two factors: the one that runs across, and the one that runs up."""
    log_axes: list[str] | None = None


class Preset(BaseModel, extra="forbid"):
    """A description of a table's columns. It is stored in model files, and holds no model."""

    format: Literal[1, 2] = 1
    name: str
    description: str = ""
    target: str
    target_aliases: list[str] = []
    grades: list[Grade] = Field(min_length=2, max_length=MAX_GRADES)
    """Safest first."""
    other_labels: list[list[Annotated[str, Field(coerce_numbers_to_str=True)]]] = []
    """Other ways in which tables label all of the grades, each safest first."""
    factors: list[Factor] = Field(min_length=1, max_length=MAX_COLUMNS)
    limits: list[Limit] = []
    treatments: list[Treatment] = []
    rules: list[Rule] = Field(default=[], max_length=MAX_RULES)
    translations: dict[str, dict[str, str]] = {}
    """By language, then by the preset's own text."""

    def words(self, text: str) -> Message:
        """A name or a word of the preset, in the reader's language."""
        found = {lang: own[text] for lang, own in self.translations.items() if own.get(text)}
        return verbatim(text, found)

    def grade_rules(self) -> list[GradeRule]:
        """The rules, checked. A formula gives a grade by its label or its name.

        Labels that are not all numbers also count as 0, 1, 2, ... from the safest.
        """
        labels = [grade.label for grade in self.grades]
        numbered = all(map(_NUMBER.fullmatch, labels))
        numbers = [float(label if numbered else k) for k, label in enumerate(labels)]
        words = {
            word: number
            for grade, number in zip(self.grades, numbers, strict=True)
            for word in (grade.label, grade.name)
            if word
        }
        numeric, found = [f.name for f in self.factors if f.kind == "number"], []
        for rule in self.rules:
            used = parse(rule.formula, rule.name, numeric, words).factors
            axes = rule.axes or used
            if sorted(axes) != sorted(used) or set(rule.log_axes or ()) - set(used):
                raise InputError(
                    "The axes and log_axes of the rule '{name}' may name only the two factors of "
                    "its formula.",
                    name=rule.name,
                )
            own = GradeRule(
                name=self.words(rule.name),
                formula=rule.formula,
                source=rule.source,
                factors=axes,
                log_axes=rule.log_axes,
                grade_numbers=numbers,
                grade_words=words,
            )
            found.append(own)
        return found

    @model_validator(mode="after")
    def _translated(self) -> Self:
        """Give the factors and limits their translations. A table may use them as well."""
        if "translations" not in self.model_fields_set:
            self.translations = {"zh": _implied_chinese(self)}

        def of(text: str) -> dict[str, str]:
            return dict(self.words(text).translations)

        self.limits = [own.model_copy(update={"translations": of(own.name)}) for own in self.limits]
        self.target_aliases = [*dict.fromkeys([*self.target_aliases, *of(self.target).values()])]
        for factor in self.factors:
            factor.aliases = [*dict.fromkeys([*factor.aliases, *of(factor.name).values()])]
            factor.translations = {factor.name: of(factor.name)}
            for word, code in list(factor.codes.items()):
                # A translation that stands for another value would change the site.
                if all(factor.codes.setdefault(text, code) == code for text in of(word).values()):
                    factor.translations[word] = of(word)
        return self

    def __str__(self) -> str:
        return self.name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        columns = [[self.target, *self.target_aliases]]
        columns += [[factor.name, *factor.aliases] for factor in self.factors]
        _refuse_shared({header_key(name): name for name in names} for names in columns)
        grades = [[grade.label, *grade.other_names()] for grade in self.grades]
        _refuse_shared({label_key(name): name for name in names} for names in grades)
        for factor in self.factors:
            _check_factor(factor)
        numbers = [factor.name for factor in self.factors if factor.kind == "number"]
        for limit in self.limits:
            check_named(limit.column, numbers)
            check_named(limit.grade, [grade.label for grade in self.grades])
        _check_treatments(self.treatments, numbers)
        if any(
            len(set(own)) != len(self.grades) or len(own) > len(set(own))
            for own in self.other_labels
        ):
            raise InputError("Each list in other_labels must name every grade once.")
        formulas_of(self.factors)
        self.grade_rules()
        return self


def _implied_chinese(preset: Preset) -> dict[str, str]:
    """For a preset without translations: its Chinese aliases, and the built-in presets' wording."""
    synonyms = [[preset.target, *preset.target_aliases]]
    for factor in preset.factors:
        synonyms.append([factor.name, *factor.aliases])
        for code in dict.fromkeys(factor.codes.values()):
            synonyms.append([word for word in factor.codes if factor.codes[word] == code])
    chinese = {words[0]: next(filter(_CHINESE.search, words), "") for words in synonyms}
    names = {own.name for own in preset.grades} | {own.name for own in preset.limits}
    for name in ("goaf", "gas"):  # Only their copies were made without translations.
        known = tomllib.loads(preset_text(name))["translations"]["zh"]
        chinese |= {text: known[text] for text in sorted(names & known.keys())}
    return {text: word for text, word in chinese.items() if word not in ("", text)}


def _refuse_shared(owners: Iterable[dict[str, str]]) -> None:
    seen: set[str] = set()
    for names in owners:
        if shared := sorted(seen & names.keys()):
            raise InputError("'{name}' names two columns or two grades.", name=names[shared[0]])
        seen |= names.keys()


def _check_factor(factor: Factor) -> None:
    lowest, highest = factor.lowest, factor.highest
    if lowest is not None and highest is not None and lowest > highest:
        raise InputError("The lowest value of '{name}' is above its highest.", name=factor.name)
    numeric = factor.codes or lowest is not None or highest is not None
    if numeric if factor.kind == "category" else factor.categories:
        raise InputError(
            "'{name}' mixes the two kinds: a number takes codes, lowest and highest, and a "
            "category takes categories.",
            name=factor.name,
        )
    if factor.kind == "category" and factor.direction in ("rising", "falling"):
        raise InputError("'{name}' holds categories, so it has no direction.", name=factor.name)


def _check_treatments(treatments: list[Treatment], numbers: list[str]) -> None:
    named = [own.factor for own in treatments]
    for own in treatments:
        if own.factor not in numbers or named.count(own.factor) > 1:
            raise InputError(
                "A treatment names '{name}'. Each must name a different one of: {known}.",
                name=own.factor,
                known=", ".join(numbers),
            )
        if own.lowest is not None and own.highest is not None and own.lowest > own.highest:
            raise InputError("The lowest value of '{name}' is above its highest.", name=own.factor)
    if len({own.cost is None for own in treatments}) > 1:
        raise InputError("Give a cost for every treatment, or for none.")


def load_preset(name_or_path: str | PathLike[str] | Upload | Preset) -> Preset:
    """Read a preset: a description of a table's columns, grades and legal limits.

    Parameters
    ----------
    name_or_path : str or path
        "goaf", "gas", "stope", "rockburst" or "squeezing", or the path of a TOML file.

    Returns
    -------
    Preset
        With ``target``, ``grades`` (safest first), ``factors``, ``limits`` and ``rules``.

    Raises
    ------
    InputError
        If there is no such preset, or it has a fault. The message names the key.

    Examples
    --------
    >>> preset = minerisk.load_preset("gas")
    >>> [(limit.at_least, limit.grade) for limit in preset.limits]
    [(1.0, '3'), (1.5, '4')]
    """
    if isinstance(name_or_path, Preset):
        return name_or_path
    try:
        content = tomllib.loads(preset_text(name_or_path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            "The preset {name} is not valid TOML: {cause}.", name=name_or_path, cause=error
        ) from error
    if isinstance(found := content.get("format"), int) and found > FORMAT:
        raise InputError(
            "The preset {name} has format {found}, but this minerisk reads only format {known}. "
            "Update minerisk.",
            name=name_or_path,
            found=found,
            known=FORMAT,
        )
    try:
        return Preset.model_validate(content)
    except ValidationError as error:
        raise InputError(
            "The preset {name} cannot be used. {cause}", name=name_or_path, cause=_cause(error)
        ) from error


def _cause(error: ValidationError) -> Message:
    # A misspelt key also leaves a field missing; the misspelling is the one to show.
    first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    if isinstance(own := first.get("ctx", {}).get("error"), InputError):
        return own.message
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in first["loc"])
    if first["type"] == "extra_forbidden":
        return say("The key '{key}' is not known.", key=place)
    if first["type"] == "missing":
        return say("The key '{key}' is missing.", key=place)
    return say("At '{key}': {cause}.", key=place, cause=first["msg"])


def preset_text(name_or_path: str | PathLike[str] | Upload) -> str:
    """A preset's TOML, comments included."""
    if isinstance(name_or_path, str) and (name := name_or_path.casefold()) in BUILT_IN:
        return (files("minerisk.workflow.presets") / f"{name}.toml").read_text(encoding="utf-8")
    file = name_or_path if isinstance(name_or_path, Upload) else _read(Path(name_or_path))
    if len(file.data) > MAX_PRESET_BYTES:
        raise InputError("{name} is larger than a preset's limit of 1 MB.", name=file)
    try:
        return file.data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InputError("The preset {name} must be saved as UTF-8 text.", name=file) from error


def _read(path: Path) -> Upload:
    with read_errors_explained(path):
        if not path.is_file():
            raise InputError(
                "There is no preset '{name}'. Give {known} or the path of a TOML file.",
                name=path,
                known=PRESET_NAMES,
            )
        with path.open("rb") as file:
            return Upload(str(path), file.read(MAX_PRESET_BYTES + 1))
