"""Simulated tables that fit the two presets. They show the program at work and prove nothing."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr

from minerisk.audit.identifier_columns import SIMULATED, SIMULATED_HEADER
from minerisk.tables.export.blank_workbook import SITE_HEADER
from minerisk.tables.schema.factor_wording import template_header
from minerisk.utils.array_types import Floats, Ints
from minerisk.workflow.presets.preset import load_preset

_GOAF_TRIANGLE = (
    *(-0.366, -0.389, 0.001, -0.325, -0.050, -0.342, -0.046, 0.104),
    *(0.273, -0.432, -0.045, -0.465, 0.163, -0.150, 0.010),
    *(-0.084, 0.512, 0.097, 0.296, 0.098, 0.153),
    *(0.089, 0.695, 0.086, 0.594, -0.039),
    *(0.227, 0.236, 0.019, -0.309),
    *(0.103, 0.370, -0.093),
    *(0.110, -0.005),
    0.061,
)
"""The published correlations above the diagonal (Yuan et al., Water 14(24), 4075, 2022)."""
_GOAF_LOWEST = np.array([120, -1, 6, 152, 0, 10, 0, 744, 0])
_GOAF_HIGHEST = np.array([350, 1, 35, 8107, 35, 62, 2, 147850, 100])
_GOAF_WEIGHTS = np.array([1.0, -0.3, 0.5, 2.0, 1.0, 2.0, -0.6, 1.5, -1.5])
_GOAF_NOISE, _GOAF_CUTS = 0.2, (0.6, 1.7)
_GAS_NOISE, _GAS_CUTS = 0.05, (0.45, 0.75, 1.1, 1.6)


def simulate_goafs(rows: int = 120, seed: int = 0) -> pd.DataFrame:
    """Simulate goafs with the goaf paper's correlations and ranges.

    They are ranked by the made-up rule in docs/goaf.md, and say nothing about a real mine.

    Parameters
    ----------
    rows : int
        The number of goafs.
    seed : int
        The same seed gives the same table.

    Returns
    -------
    pandas.DataFrame
        A name, a column that marks the rows as simulated, the preset's nine factors, the rank.

    Examples
    --------
    >>> sorted(minerisk.simulate_goafs()["Risk rank"].unique().tolist())
    [1, 2, 3]
    """
    rng = np.random.default_rng(seed)
    shares = _goaf_shares(rng.standard_normal((rows, 9)) @ _goaf_mixing().T)
    values = _GOAF_LOWEST + shares * (_GOAF_HIGHEST - _GOAF_LOWEST)
    score = shares @ _GOAF_WEIGHTS + rng.normal(0, _GOAF_NOISE, rows)
    columns = [values[:, k].round(places) for k, places in enumerate((0, 0, 1, 0, 1, 1, 0, 0, 1))]
    columns[1] = np.where(columns[1] > 0, "shallow", "medium/deep-hole")
    pillars = np.array(["none", "boundary", "intermediate", "mixed"])
    columns[6] = pillars[columns[6].astype(int) + (columns[6] == 2) * rng.integers(0, 2, rows)]
    return _table("goaf", f"G{seed}", columns, np.digitize(score, _GOAF_CUTS))


def simulate_gas(rows: int = 200, seed: int = 0) -> pd.DataFrame:
    """Simulate unrelated readings at working places.

    Their levels follow the made-up rule in docs/gas.md, and say nothing about a real mine.

    Parameters
    ----------
    rows : int
        The number of readings.
    seed : int
        The same seed gives the same table.

    Returns
    -------
    pandas.DataFrame
        A name, a column that marks the rows as simulated, the preset's four factors, the level.

    Examples
    --------
    >>> minerisk.simulate_gas(rows=5).shape
    (5, 7)
    """
    rng = np.random.default_rng(seed)
    wind = rng.uniform(0.3, 4.0, rows).round(2)
    dust = rng.lognormal(np.log(4), 0.55, rows).round(1)
    temperature = rng.normal(25 - wind, 3.5).round(1)
    gas = (2.2 * rng.beta(1.3, 2.2, rows) * (1.1 - wind / 12)).round(2)
    score = 0.8 * gas + 0.035 * dust + 0.025 * (temperature - 20) + 0.12 * (2 - wind)
    level = np.digitize(score + rng.normal(0, _GAS_NOISE, rows), _GAS_CUTS)
    level = np.maximum(level, np.select([gas >= 1.5, gas >= 1.0], [4, 3]))
    return _table("gas", f"W{seed}", [dust, temperature, wind, gas], level)


def demo_sites(name: str, new: bool = False, later: bool = False, lang: str = "en") -> pd.DataFrame:
    """A preset's past sites, a dozen ``new`` ones without grades, or ``later`` ones with them."""
    simulate = simulate_goafs if name == "goaf" else simulate_gas
    sites = simulate(150, seed=2) if later else simulate(12, seed=1) if new else simulate()
    ungraded = [load_preset(name).target] if new and not later else []
    return in_language(sites.drop(columns=ungraded), name, lang)


def in_language(sites: pd.DataFrame, name: str, lang: str) -> pd.DataFrame:
    """A preset's simulated sites, with their headers and words in ``lang``."""
    preset, sites = load_preset(name), sites.copy()
    headers = {"Site": SITE_HEADER.render(lang)}
    headers[preset.target] = preset.words(preset.target).render(lang)
    for factor in preset.factors:
        header = template_header(factor)
        headers[header] = template_header(factor.translated(lang))
        if factor.codes:
            sites[header] = sites[header].replace(
                {w: factor.words(w).render(lang) for w in factor.codes}
            )
    return sites.rename(columns=headers)


def _table(name: str, prefix: str, columns: list[Floats], grades: Ints) -> pd.DataFrame:
    preset = load_preset(name)
    table = pd.DataFrame(dict(zip(map(template_header, preset.factors), columns, strict=True)))
    table.insert(0, "Site", [f"{prefix}-{row + 1:03}" for row in range(len(table))])
    table.insert(1, SIMULATED_HEADER, SIMULATED)
    table[preset.target] = np.array([int(grade.label) for grade in preset.grades])[grades]
    return table


def _goaf_shares(normal: Floats) -> Floats:
    """Turn standard normal columns into each factor's place in its range, from 0 to 1."""
    uniform = ndtr(normal)
    # Kumaraswamy's distribution; a larger second shape gives the long upper tail of sizes.
    first = np.array([1.3, 1, 1.3, 1.0, 1.0, 1.4, 1, 0.8, 0.5])
    second = np.array([1.6, 1, 1.5, 3.5, 1.6, 2.6, 1, 4.0, 0.6])
    shares: Floats = (1 - (1 - uniform) ** (1 / second)) ** (1 / first)
    shares[:, 1] = uniform[:, 1] > 0.4
    shares[:, 6] = np.digitize(uniform[:, 6], (0.4, 0.7)) / 2
    return shares


@cache
def _goaf_mixing() -> Floats:
    """A root of the normal correlations that, once shaped, come out as the published ones.

    Skewing a column or cutting it into categories weakens its correlations, so each is raised
    by what it still lacks, over a fixed sample.
    """
    published = np.zeros((9, 9))
    published[np.triu_indices(9, 1)] = _GOAF_TRIANGLE
    published += published.T + np.eye(9)
    sample = np.random.default_rng(0).standard_normal((20_000, 9))
    latent = published.copy()
    for _ in range(6):
        shaped = _goaf_shares(sample @ np.linalg.cholesky(latent).T)
        latent += published - np.corrcoef(shaped, rowvar=False)
    return np.linalg.cholesky(latent)
