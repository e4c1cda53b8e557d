"""Correlations and principal components of a table's numeric inputs."""

import numpy as np
import pandas as pd
from scipy.special import betainc

from minerisk.solvers.principal_components import PrincipalComponents
from minerisk.utils.array_types import Floats, Ints
from minerisk.workflow.results.summaries import CorrelationSummary

MAX_FACTORS = 40
MAX_ROWS = 50_000
MAX_SITES = 600


def summarise_correlations(
    X: pd.DataFrame, y: Ints
) -> tuple[CorrelationSummary | None, Floats | None]:
    """The summary, and the kept components' scores of every row.

    Both are None without two numeric inputs that vary, or with fewer than three rows.
    A correlation uses the rows that hold both factors. Components fill empty cells with medians.
    """
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(X))[:MAX_ROWS])
    numbers = X.select_dtypes("float").iloc[rows]
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    left_out, numbers = max(0, numbers.shape[1] - MAX_FACTORS), numbers.iloc[:, :MAX_FACTORS]
    if numbers.shape[1] < 2 or len(numbers) < 3:
        return None, None
    # No figure depends on a column's scale, and this one keeps squares finite.
    scale = numbers.abs().max()
    numbers = numbers / scale
    correlations, p_values = _correlations(numbers)
    medians = numbers.median()
    filled = numbers.fillna(medians).to_numpy()
    components = PrincipalComponents().fit(filled)
    shown = _spread_over_grades(y[rows], rng)
    plane = PrincipalComponents(variance=1.0).fit(filled).transform(filled[shown])
    second = plane[:, 1] if plane.shape[1] > 1 else np.zeros(len(plane))
    names = list(numbers.columns)
    summary = CorrelationSummary(
        factors=names,
        rows=len(rows),
        factors_left_out=left_out,
        correlations=correlations.tolist(),
        p_values=p_values.tolist(),
        eigenvalues=components.eigenvalues_.tolist(),
        cumulative_variance=components.explained_.tolist(),
        loadings=components.loadings_.tolist(),
        formulas=[_formula(k, names, column) for k, column in enumerate(components.loadings_.T)],
        sites=list(
            zip(plane[:, 0].tolist(), second.tolist(), y[rows][shown].tolist(), strict=True)
        ),
    )
    scores = np.empty((len(X), components.n_components_))
    for start in range(0, len(X), MAX_ROWS):
        part = (X.iloc[start : start + MAX_ROWS][names] / scale).fillna(medians)
        scores[start : start + MAX_ROWS] = components.transform(part.to_numpy().clip(-1e100, 1e100))
    return summary, scores


def _correlations(numbers: pd.DataFrame) -> tuple[Floats, Floats]:
    """Pearson's r, and the two-tailed p of its t-test, which is a beta function of 1 - r²."""
    r = numbers.corr(min_periods=3).fillna(0).to_numpy().clip(-1, 1)
    known = numbers.notna().to_numpy(dtype=float)
    freedom = (known.T @ known - 2).clip(min=1)
    return r, betainc(freedom / 2, 0.5, 1 - r**2)


def _spread_over_grades(y: Ints, rng: np.random.Generator) -> Ints:
    """A sample of rows in which rare grades are not lost."""
    shuffled = rng.permutation(len(y))
    place = pd.Series(y[shuffled]).groupby(y[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[np.argsort(place, kind="stable")[:MAX_SITES]])


def _formula(component: int, names: list[str], loadings: Floats) -> str:
    terms = [
        f"{'-' if loading < 0 else '+'} {abs(loading):.3f} × {name}"
        for name, loading in zip(names, loadings, strict=True)
    ]
    return f"Y{component + 1} = " + " ".join(terms).removeprefix("+ ")
