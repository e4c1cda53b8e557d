"""The default model against a forest, boosters and the goaf paper's method, on the same folds.

    python benchmarks/accuracy.py DATA_FOLDER [--models auto "Random forest"] [--repeats 3]

Five folds, three times. Shuffled folds keep rows of identical inputs together. Unfamiliar ground
holds out whole k-means clusters. A sweep moves one factor of a held-out site towards danger, over
its training range. Peers get training medians for empty cells. Everything runs on one core.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from minerisk import RiskGrader
from minerisk.grading.conformal import exceedance
from minerisk.grading.skill import ranked_probability_score
from minerisk.solvers.monotone.cumulative_logit import from_exceedance
from minerisk.workflow.methods import Method

# For each table, the factors whose physics is plain: 1 if danger rises with them, else -1.
TABLES = {
    "goaf": {
        "Width/Inclined length": 1,
        "Strike length": 1,
        "Mining height": 1,
        "Exposed area": 1,
        "Volume": 1,
    },
    "rockburst": {"σθ/MPa": 1, "SCF": 1, "Wet": 1},
    "stope": {"Q": -1, "A": -1, "B": -1, "C": -1, "HR": 1, "N": -1},
    "squeezing": {"D (m)": 1, "H(m)": 1, "Q": -1, "K(MPa)": -1},
    "liquefaction_cpt": {"Mw": 1, "Amax": 1, "qc1N,cs": -1, "CSR": 1},
}
SWEEP_QUANTILES = np.linspace(0, 1, 11)


def catboost() -> CatBoostClassifier:
    return CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)


def lightgbm(**options) -> LGBMClassifier:
    small_trees = {"num_leaves": 8, "min_child_samples": 5, "learning_rate": 0.05}
    return LGBMClassifier(n_estimators=200, verbose=-1, n_jobs=1, **small_trees, **options)


class MonotoneLightGBM:
    """One booster for each boundary between grades, since its constraints need two classes."""

    def __init__(self, signs: list[int]) -> None:
        self.options = {"monotone_constraints": signs, "monotone_constraints_method": "advanced"}

    def fit(self, X: np.ndarray, y: np.ndarray) -> "MonotoneLightGBM":
        self.boosters = [lightgbm(**self.options).fit(X, y > k) for k in range(y.max())]
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return from_exceedance(np.column_stack([b.predict_proba(X)[:, 1] for b in self.boosters]))


MODELS = {
    "auto": lambda signs: RiskGrader(),
    "auto, directions given": lambda signs: RiskGrader(monotonic_cst=[s or "auto" for s in signs]),
    "auto, no directions": lambda signs: RiskGrader(monotonic_cst=None),
    "pca-de-svm": lambda signs: RiskGrader(Method("pca-de-svm").estimator()),
    "Random forest": lambda signs: RandomForestClassifier(300, random_state=0),
    "LightGBM": lambda signs: lightgbm(),
    "Monotone LightGBM": MonotoneLightGBM,
    "CatBoost": lambda signs: catboost(),
}


def identical_rows(X: np.ndarray, seed: int) -> np.ndarray:
    return pd.DataFrame(X).groupby(list(range(X.shape[1])), dropna=False).ngroup().to_numpy()


def clusters(X: np.ndarray, seed: int) -> np.ndarray:
    X = SimpleImputer(strategy="median").fit_transform(X)
    logged = np.log(X, out=X.copy(), where=X.min(axis=0) > 0)
    return KMeans(20, n_init=3, random_state=seed).fit_predict(scale(logged))


def reversals(model, past: np.ndarray, sites: np.ndarray, signs: list[int]) -> dict[str, list]:
    """For each sweep, whether P(grade >= k) ever falls by a point, or the action grade at all."""
    falls = {"Sweeps that lower a probability": [], "Sweeps that lower the action grade": []}
    chance_falls, action_falls = falls.values()
    for j in np.flatnonzero(signs):
        swept = np.repeat(sites, len(SWEEP_QUANTILES), axis=0)
        swept[:, j] = np.tile(np.nanquantile(past[:, j], SWEEP_QUANTILES)[:: signs[j]], len(sites))
        tails = exceedance(model.predict_proba(swept)).reshape(len(sites), len(SWEEP_QUANTILES), -1)
        chance_falls += ((np.maximum.accumulate(tails, axis=1) - tails).max((1, 2)) > 0.01).tolist()
        if isinstance(model, RiskGrader):
            actions = model.fitted_.predict(swept).action.reshape(len(sites), -1)
            action_falls += (np.diff(actions) < 0).any(axis=1).tolist()
    return falls


def validate(make, X, y, signs, grouping, repeats: int) -> dict[str, float]:
    truth, chances, actions, flags, sweeps = [], [], [], [], {}
    for seed in range(repeats):
        folds = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
        for train, test in folds.split(X, y, grouping(X, seed)):
            model, rows = make(signs), X
            if not isinstance(model, RiskGrader):
                rows = SimpleImputer(strategy="median").fit(X[train]).transform(X)
            chances.append(model.fit(rows[train], y[train]).predict_proba(rows[test]))
            truth.append(y[test])
            if isinstance(model, RiskGrader):
                graded = model.assess(X[test], reasons=False)
                actions += graded.action_grade.tolist()
                flags += graded["flags"].tolist()
            for title, falls in reversals(model, rows[train], rows[test], signs).items():
                sweeps.setdefault(title, []).extend(falls)
    truth, chances = np.hstack(truth), np.vstack(chances)
    figures = {
        "accuracy": 100 * np.mean(chances.argmax(axis=1) == truth),
        "rps": ranked_probability_score(chances, truth).mean(),
        "Missed by the likely grade": np.mean((chances.argmax(axis=1) < truth)[truth > 0]),
    }
    if actions:
        figures["Missed by the action grade"] = np.mean((actions < truth)[truth > 0])
        figures["Over-graded by the action grade"] = np.mean((actions > truth)[truth < y.max()])
        words = pd.Series(flags)
        flagged = words.str.contains("outside|borderline|code for").to_numpy()
        figures["Flagged as outside experience"] = words.str.contains("outside").mean()
        figures["Flagged as outside or borderline"] = flagged.mean()
        figures["Missed hazards that are flagged so"] = flagged[actions < truth].mean()
    return figures | {title: np.mean(falls) for title, falls in sweeps.items() if falls}


def fit_seconds(make, X: np.ndarray, y: np.ndarray) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        make().fit(X, y)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    frames = {name: pd.read_csv(options.data / "tables" / f"{name}.csv") for name in TABLES}
    tables = {name: (f.to_numpy(float)[:, :-1], f.grade.to_numpy()) for name, f in frames.items()}

    def accuracy_row(title: str, figures: pd.DataFrame) -> None:
        row(title, *(f"{own.accuracy:.1f} / {own.rps:.4f}" for _, own in figures.items()))

    for heading, grouping in (("Shuffled folds", identical_rows), ("Unfamiliar ground", clusters)):
        row(f"{heading}: accuracy % / RPS", *options.models)
        row(*["---"] * (len(options.models) + 1))
        results = []
        for name, (X, y) in tables.items():
            signs = [TABLES[name].get(factor, 0) for factor in frames[name].columns[:-1]]
            trial = X, y, signs, grouping, options.repeats
            results.append(pd.DataFrame({m: validate(MODELS[m], *trial) for m in options.models}))
            accuracy_row(name, results[-1])
        means = sum(results) / len(results)
        accuracy_row("**Mean**", means)
        for title, shares in means.drop(["accuracy", "rps"]).iterrows():
            row(title, *("" if np.isnan(share) else f"{share:.1%}" for share in shares))
        print()

    row("One fit, seconds", "auto", "CatBoost")
    row(*["---"] * 3)
    for name in ("rockburst", "stope", "liquefaction_cpt"):
        X, y = (
            part[np.random.default_rng(0).permutation(len(part))[:250]] for part in tables[name]
        )
        row(
            f"{name}, {len(y)} rows",
            *(f"{fit_seconds(m, X, y):.2f}" for m in (RiskGrader, catboost)),
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
