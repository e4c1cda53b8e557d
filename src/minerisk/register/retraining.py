"""A model's past sites and the sites with outcomes, as one table to train on."""

from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from minerisk.audit.dependence.repeated_surveys import find_surveys
from minerisk.audit.identifier_columns import SIMULATED, SIMULATED_HEADER, is_simulated
from minerisk.audit.roles import find_roles, names_in
from minerisk.models.named import SVMS
from minerisk.register.outcomes import SURVEY_BEFORE, no_outcomes, paired, worst
from minerisk.register.storage.database import Connection
from minerisk.register.storage.models import stored_models
from minerisk.register.surveys.reading import site_key
from minerisk.register.surveys.records import stored_table
from minerisk.tables.schema.factor_wording import template_header
from minerisk.tables.schema.matching import match_factors
from minerisk.tables.table import Table
from minerisk.workflow.checking import target_column
from minerisk.workflow.inputs.target import read_target
from minerisk.workflow.methods import svm_of
from minerisk.workflow.model import Model

_SITE = "Site ID"


def training_table(db: Connection, model: Model, past: Table, register: str) -> pd.DataFrame:
    """An outcome goes with the last survey before it, as that survey was last corrected."""
    rows = worst(paired(db, SURVEY_BEFORE.format("o.")), model.grades, stored_models(db))
    if not rows:
        raise no_outcomes()
    parts, simulated = [], is_simulated(past)
    for survey_id in dict.fromkeys(row["survey_id"] for row in rows):
        table, own = stored_table(db, survey_id), [r for r in rows if r["survey_id"] == survey_id]
        positions, names, grades = ([r[key] for r in own] for key in ("position", "name", "grade"))
        parts.append(_sites(table, model, positions, names, grades))
        simulated |= is_simulated(table)
    earlier, later = _past_sites(past, model), pd.concat(parts)
    # A past site that was surveyed unchanged is learned from once, with its outcome.
    repeated = _identities(earlier, model).isin(_identities(later, model))
    frame = pd.concat([earlier[~repeated], later], ignore_index=True)
    frame[_ignored(model)] = np.nan
    if simulated:
        frame[SIMULATED_HEADER] = SIMULATED
    frame.attrs["units"] = {template_header(f): f.unit for f in model.factors if f.unit}
    frame.attrs["table"] = f"{PureWindowsPath(past.name).name} + {register}"
    return frame


def training_options(model: Model) -> dict[str, Any]:
    """The choices that the model was trained with, for the headers of `training_table`."""
    training, preset = model.training, model.preset
    headers = {factor.name: template_header(factor) for factor in model.factors}
    described = {factor.name for factor in preset.factors} if preset else set()
    directions: dict[str, list[str]] = {}
    # Both list the factors in the model's order, under other headers.
    for header, own in zip(headers.values(), training.directions.values(), strict=False):
        if own.source == "given":
            directions.setdefault(own.direction or "free", []).append(header)
    svm = svm_of(model.grader.estimator) if training.method in SVMS else None
    return {
        **({"kernel": svm.kernel, "multiclass": svm.multiclass} if svm else {}),
        "target": training.target,
        "grades": model.grades,
        "keep": [h for name, h in headers.items() if name not in described],
        "ignore": _ignored(model),
        "group": model.training.group_column,
        "time_ordered": training.time_ordered,
        "preset": preset,
        **directions,
        "method": training.method,
        "miss_rate": training.miss_rate,
        "seed": training.provenance.seed or 0,
    }


def _ignored(model: Model) -> list[str]:
    """The preset's factors that training left out. The preset still asks for their columns."""
    used = {factor.name for factor in model.factors}
    factors = model.preset.factors if model.preset else []
    return [template_header(factor) for factor in factors if factor.name not in used]


def _past_sites(past: Table, model: Model) -> pd.DataFrame:
    target = target_column(model, past, None)
    known = read_target(past, target, model.grades, model.preset)
    matched = match_factors(past, model.factors)
    taken = [*matched.headers.values(), target]
    roles, free = find_roles(past, taken), [h for h in past.headers if h not in taken]
    surveys = find_surveys(past, matched.values.iloc[known.rows], known.y, roles.site, free, free)
    named = surveys.columns if surveys and surveys.known_by == "names" else ()
    names = pd.Series(names_in(past, named or roles.site)).iloc[known.rows]
    # Any other name that repeats is a mine's or a source's.
    names = names if named else names.mask(names.duplicated(keep=False), "")
    grades = np.array(model.grades)[known.y]
    sites = _sites(past, model, known.rows.tolist(), names.tolist(), grades.tolist())
    if model.training.time_ordered and (times := roles.times(past)) is not None:
        return sites.iloc[np.argsort(times[known.rows], kind="stable")]
    return sites


def _sites(
    table: Table, model: Model, rows: list[int], names: list[str], grades: list[str]
) -> pd.DataFrame:
    """The factors are in the model's units, so that tables with other headers can be joined."""
    past = dict(zip(model.grader.encoder.names, model.grader.domain.cases.T, strict=True))
    values = match_factors(table, model.factors, past).values
    values = values.set_axis(list(map(template_header, model.factors)), axis="columns")
    if (group := model.training.group_column) and group not in values:
        values[group] = table.values[group].astype(object) if group in table.headers else None
    return values.iloc[rows].assign(**{_SITE: names, model.training.target or "": grades})


def _identities(sites: pd.DataFrame, model: Model) -> pd.MultiIndex:
    inputs = (sites[template_header(factor)].astype("str") for factor in model.factors)
    return pd.MultiIndex.from_arrays([sites[_SITE].map(site_key), *inputs])
