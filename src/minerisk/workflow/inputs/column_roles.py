"""Which column is the grade, which are inputs, and why the others are only carried."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from minerisk.audit.dependence.repeated_surveys import Surveys, find_surveys
from minerisk.audit.identifier_columns import exclusion_reason
from minerisk.audit.roles import Roles, find_roles
from minerisk.audit.times import time_parts
from minerisk.messages import InputError, Message, say
from minerisk.tables.parsing.normalisation import header_key, listed
from minerisk.tables.schema.factors import Factor, factors_of, formulas_of
from minerisk.tables.schema.header_matching import match_headers
from minerisk.tables.table import Table
from minerisk.utils.array_types import Ints
from minerisk.workflow.inputs.options import TableOptions
from minerisk.workflow.presets.preset import Preset
from minerisk.workflow.results.summaries import ColumnUse

COMMAS = re.compile("[,，]")


@dataclass
class ColumnRoles:
    factors: list[Factor]
    group: str | None
    ignored: set[str]
    kept: set[str]
    trusted: set[str]
    """The headers that the user or the preset names as inputs."""
    carried: dict[str, Message]
    """Why each other column is no input."""
    found: Roles
    """The site and the time. Those named in --ignore or --keep still count."""


def find_target(table: Table, named: str | None, preset: Preset | None) -> str | None:
    if named is not None:
        return table.find(named)
    if preset is None:
        return None
    for names in ([preset.target], preset.target_aliases):
        found = sorted({header for name in names for header in table.named(header_key(name))})
        if len(found) > 1:
            raise InputError(
                "Several columns of {table} could be the grade: {columns}. Choose with --target.",
                table=table.name,
                columns=listed(found),
            )
        if found:
            return found[0]
    return None


def assign_roles(
    table: Table, options: TableOptions, preset: Preset | None, target: str | None, rows: Ints
) -> ColumnRoles:
    ignored, kept = named_headers(table, options.ignore), named_headers(table, options.keep)
    group = None if options.group is None else table.find(options.group)
    if target is not None and target in (*ignored, *kept, group):
        raise InputError(
            "'{column}' is the grade, so --ignore, --keep and --group cannot name it.",
            column=target,
        )
    if both := sorted(ignored & kept):
        raise InputError("'{column}' is in both --ignore and --keep.", column=both[0])
    described = _preset_factors(table, preset, target, ignored, kept) if preset else {}
    taken = {*described, target or ""}
    roles = ColumnRoles(
        [], group, ignored, kept, kept | set(described), {}, find_roles(table, taken)
    )
    dates = time_parts(table, taken)
    for header in table.headers:
        if header in ignored:
            roles.carried[header] = say("It is named in --ignore.")
        elif header in roles.trusted or header in (target, group):
            continue
        elif header in dates:
            roles.carried[header] = say("It is a date or time.")
        elif roles.found.coordinates and header in roles.found.coordinates.headers:
            roles.carried[header] = say("It is a coordinate.")
        elif why := exclusion_reason(table, header, rows):
            roles.carried[header] = why
        elif preset:
            roles.carried[header] = say("It is not in the preset. To use it, add --keep.")
    own = [header for header in table.headers if header not in (*roles.carried, *described, target)]
    roles.factors = [factor for header, factor in described.items() if header not in ignored]
    roles.factors += factors_of(table, (name for name in own if name != group or name in kept))
    return roles


def assign_sites(
    table: Table,
    roles: ColumnRoles,
    X: pd.DataFrame,
    y: Ints,
    headers: dict[str, str],
    target: str | None,
) -> Surveys | None:
    """Find repeated surveys. A column that turns out to name their sites stops being an input."""
    times = roles.found.time.headers if roles.found.time else []
    taken = {target, roles.group, *times, *(roles.trusted - roles.kept)}
    free = [header for header in table.headers if header not in taken]
    surveys = find_surveys(
        table, X.rename(columns=headers), y, roles.found.site, roles.carried, free
    )
    if surveys and surveys.known_by == "names":
        roles.found = replace(roles.found, site=surveys.columns)
        for header in set(surveys.columns) - {*roles.trusted, *roles.ignored, roles.group}:
            roles.carried[header] = say("It names a site or source.")
        roles.factors = [f for f in roles.factors if headers[f.name] not in roles.carried]
    return surveys


def _preset_factors(
    table: Table, preset: Preset, target: str | None, ignored: set[str], kept: set[str]
) -> dict[str, Factor]:
    factors = [factor.apart_from([target, *ignored]) for factor in preset.factors]
    headers = match_headers(table, [factor.apart_from(kept) for factor in factors])
    for limit in preset.limits:
        if headers[limit.column] in ignored:
            raise InputError(
                "'{column}' has a legal limit in the preset, so it cannot be ignored.",
                column=headers[limit.column],
            )
    formulas = formulas_of(factors)
    for j, sources in formulas.sources.items():
        header = headers[factors[j].name]
        if lost := sorted(ignored.intersection(headers[factors[k].name] for k in sources)):
            if header not in table.column_positions:
                raise InputError(
                    "'{column}' is computed from '{source}', so that cannot be ignored.",
                    column=header,
                    source=lost[0],
                )
            factors[j].formula = None
    if target in headers.values():
        raise InputError("'{column}' is an input of the preset, not its grade.", column=target)
    return {headers[factor.name]: factor for factor in factors}


def named_headers(table: Table, names: Sequence[str]) -> set[str]:
    """The headers that a list means. A comma separates them, unless it is part of a header."""
    found = set()
    for text in [names] if isinstance(names, str) else names:
        pieces = COMMAS.split(str(text))
        while pieces:
            joined = (",".join(pieces[:count]) for count in range(len(pieces), 1, -1))
            name = next((name for name in joined if table.named(header_key(name))), pieces[0])
            if name.strip():
                found.add(table.find(name))
            pieces = pieces[name.count(",") + 1 :]
    return found


def column_uses(
    table: Table, roles: ColumnRoles, target: str | None, inputs: dict[str, tuple[Factor, int]]
) -> list[ColumnUse]:
    """How each column was read and used. ``inputs`` gives a header's factor and empty cells."""
    uses = []
    for header in table.headers:
        kind, unit, empty = (
            table.kind(header),
            table.unit(header),
            table.values[header].isna().sum(),
        )
        use = ColumnUse(name=header, kind=kind, unit=unit, empty=empty, role="carried")
        use.why = roles.carried.get(header)
        if header in inputs:
            factor, use.empty = inputs[header]
            use.role, use.kind, use.unit = "input", factor.kind, factor.unit
        elif header in (target, roles.group):
            use.role, use.why = "grade" if header == target else "group", None
        elif header in roles.found.site:
            use.role = "site"
        elif roles.found.time and header in roles.found.time.headers:
            use.role = "time"
        elif roles.found.coordinates and header in roles.found.coordinates.headers:
            use.role = "coordinate"
        uses.append(use)
    return uses
