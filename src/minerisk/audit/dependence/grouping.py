"""Which rows must not be tested against each other: duplicates, surveys and neighbours in time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from minerisk.audit.dependence.alike_sets import with_alike_sets
from minerisk.audit.dependence.near_duplicates import near_duplicate_groups
from minerisk.audit.dependence.repeated_surveys import Surveys
from minerisk.audit.dependence.time_order import Timeline, sequence_evidence, timeline
from minerisk.audit.findings import Finding, note, warning
from minerisk.audit.roles import Roles, name_codes
from minerisk.audit.statistics import (
    SLIGHT,
    grade_persistence,
    intraclass_correlation,
    sorted_by_grade,
)
from minerisk.messages import Message, say
from minerisk.splitting import Folds
from minerisk.tables.parsing.normalisation import listed
from minerisk.tables.table import Table
from minerisk.utils.array_types import Bools, Ints
from minerisk.utils.groups import codes, identical_rows, join, varies

_SETS_SHOWN = 10
_LARGEST_SHARE = 0.5
"""Joining duplicates to the user's groups may not put more of the rows than this in one group."""
_LINKED_GROUPS = say(
    "Alike rows link most of the sites or groups together, so some of them could not "
    "share a fold. The scores may be too high."
)
_KNOWN_SITES = say(
    "The scores are for later rows of the same sites, and may be too high for a new site. "
    "To test on new sites, name the site's column in --group, without --time-ordered."
)
_KNOWN_TIMES = say(
    "Grades also move together in time. The scores are for other sites in the same period, "
    "and may be too high for a later one. To test that, use --time-ordered without --group."
)


class Dependence(NamedTuple):
    order: Ints | None
    """The places of the rows, earliest first, if they are validated in time order."""
    groups: Ints | None
    """The rows that share a fold, in that order."""
    findings: list[Finding]


def find_dependence(
    table: Table,
    X: pd.DataFrame,
    y: Ints,
    roles: Roles,
    surveys: Surveys | None,
    stated: Ints | None,
    time_ordered: bool,
) -> Dependence:
    """Decide how to validate. ``stated`` and ``time_ordered`` are the user's, and always hold."""
    line = timeline(table, roles.time, X.index.to_numpy())
    groups = stated
    if surveys:
        groups = surveys.sites if stated is None else _joined(stated, surveys.sites)
    both = groups is None or _come_and_go(groups[line.order])
    why, findings = None, []
    if groups is None and not time_ordered:
        places = name_codes(table, roles.site)[X.index] if roles.site else None
        why = sequence_evidence(line, X, y, places)
    elif groups is not None and both and not time_ordered:
        # A site's own surveys share a fold anyway, so one of them stands for all.
        why = sequence_evidence(*_first_surveys(line, X, y, surveys))
    elif groups is not None and not both:
        # The same sites are there throughout, so validation can hold out sites or times, not both.
        by_site = intraclass_correlation(pd.get_dummies(y, dtype=float), groups)
        by_time = 0.0 if line.moments is None else grade_persistence(y, line.moments)
        if not time_ordered and stated is None and by_site < max(by_time, SLIGHT):
            why = sequence_evidence(line, X, y)
        if stated is None and (why or time_ordered):
            groups = None
            findings += [warning("known sites", _KNOWN_SITES)] if by_site >= SLIGHT else []
        elif by_time and not time_ordered:
            findings.append(warning("known times", _KNOWN_TIMES))
    if surveys and groups is not None:
        if varies(surveys.sites, groups).any():
            findings.append(warning("linked groups", _LINKED_GROUPS))
        else:
            findings.append(note("repeated surveys", _repeated(surveys)))
    if not why and not time_ordered:
        found: list[Finding] = []
        if X.shape[1]:
            near, found = _duplicates(table, X, y, groups)
            groups, alike = _alike_rows(table, X, y, near) if groups is None else (near, [])
            found += alike
        if line.moments is None and roles.time and (doubt := roles.time.ambiguity(table)):
            found.append(warning("time order", doubt))
        return Dependence(None, groups, findings + found)
    X, y = X.iloc[line.order], y[line.order]
    findings += [note("sequence", why)] if why else _sorted_by_grade(y)
    findings += line.findings
    findings += _conflicts(table, X, y, identical_rows(X)) if X.shape[1] else []
    return Dependence(line.order, None if groups is None else codes(groups[line.order]), findings)


def _joined(stated: Ints, sites: Ints) -> Ints:
    """The user's groups, joined by any site that is in several, unless few would be left."""
    joined = join(stated, sites)
    return joined if 2 * (joined.max() + 1) > min(stated.max(), sites.max()) + 1 else stated


def _come_and_go(groups: Ints) -> bool:
    """Whether each block of later rows leaves enough earlier rows of other groups to learn from."""
    folds = Folds(time_ordered=True)
    splits = list(folds.split(groups, groups, groups))
    enough = all(2 * len(train) >= test[0] for train, test in splits)
    return enough and len(splits) == folds.get_n_splits(groups, groups)


def _first_surveys(
    line: Timeline, X: pd.DataFrame, y: Ints, surveys: Surveys | None
) -> tuple[Timeline, pd.DataFrame, Ints]:
    if surveys is None:
        return line, X, y
    rows = line.order[np.sort(np.unique(surveys.sites[line.order], return_index=True)[1])]
    moments = None if line.moments is None else line.moments[rows]
    return Timeline(np.arange(len(rows)), moments, []), X.iloc[rows], y[rows]


def _repeated(surveys: Surveys) -> Message:
    values = {"columns": ", ".join(surveys.columns), "count": surveys.sites.max() + 1}
    if surveys.known_by == "stems":
        return say(
            "Names in '{columns}' that share a stem, as P3-1 and P3-2 do, have alike rows. They "
            "are taken as surveys of one site, and share a fold. Sites: {count}.",
            **values,
        )
    if surveys.known_by == "names":
        return say(
            "Sites named in '{columns}': {count}. Some have several rows, and each site's rows "
            "share a fold.",
            **values,
        )
    return say(
        "Rows with the same {columns} are taken as surveys of one site, and share a fold. "
        "Sites: {count}.",
        **values,
    )


def _sorted_by_grade(y: Ints) -> list[Finding]:
    message = say(
        "Each grade's rows lie in one block. If the table was sorted by grade, restore its time "
        "order or leave out --time-ordered."
    )
    return [warning("time order", message)] if y.any() and sorted_by_grade(y) else []


def _duplicates(
    table: Table, X: pd.DataFrame, y: Ints, stated: Ints | None
) -> tuple[Ints, list[Finding]]:
    """The groups that share a fold: the ``stated`` ones, joined by duplicates and near ones."""
    identical = identical_rows(X)
    near = near_duplicate_groups(X, identical)
    findings = []
    if (repeated := np.bincount(identical)[identical] > 1).any():
        message = say(
            "Rows with the same inputs as another row: {count}. They were kept, and each set "
            "shares a fold. Rows: {rows}.",
            count=repeated.sum(),
            rows=_sets(table, X, identical, repeated),
        )
        findings.append(note("duplicates", message))
    findings += _conflicts(table, X, y, identical)
    if (close := varies(near, identical)).any():
        message = say(
            "Rows that are near-duplicates of another row: {count}. They were kept, and each set "
            "shares a fold. Rows: {rows}.",
            count=close.sum(),
            rows=_sets(table, X, near, close),
        )
        findings.append(note("near-duplicates", message))
    if stated is None:
        return near, findings
    allowed = max(_LARGEST_SHARE * len(y), np.bincount(stated).max())
    for duplicates in (near, identical):
        if np.bincount(groups := join(stated, duplicates)).max() <= allowed:
            break
    else:
        groups = stated
    if varies(near, groups).any():
        findings.append(warning("linked groups", _LINKED_GROUPS))
    return groups, findings


def _alike_rows(table: Table, X: pd.DataFrame, y: Ints, groups: Ints) -> tuple[Ints, list[Finding]]:
    joined = with_alike_sets(groups, X, y)
    if not (changed := varies(joined, groups)).any():
        return groups, []
    message = say(
        "The rows fall into small sets of alike rows, as surveys of one site do. Each set shares "
        "a fold. Sets: {count}. Rows: {rows}.",
        count=joined.max() + 1,
        rows=_sets(table, X, joined, changed),
    )
    return joined, [note("repeated surveys", message)]


def _conflicts(table: Table, X: pd.DataFrame, y: Ints, identical: Ints) -> list[Finding]:
    """Equal inputs with different grades."""
    if not (conflicting := varies(identical, y)).any():
        return []
    message = say(
        "Rows with equal inputs but different grades: {count}. They were kept. Rows: {rows}.",
        count=conflicting.sum(),
        rows=_sets(table, X, identical, conflicting),
    )
    return [warning("conflicting grades", message)]


def _sets(table: Table, X: pd.DataFrame, groups: Ints, chosen: Bools) -> str:
    """The row numbers of the first few chosen groups: "(2, 9), (4, 5, 30)"."""
    found = pd.unique(groups[chosen])
    members = (table.row_numbers[X.index[groups == group]] for group in found)
    return listed((f"({listed(rows)})" for rows in members), shown=_SETS_SHOWN)
