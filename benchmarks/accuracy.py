"""The default model against a forest, two boosters and the goaf paper's method, on the same folds.

    python benchmarks/accuracy.py DATA_FOLDER

Five folds, three times, with rows of identical inputs in one fold. Peers get training medians for
empty cells. Everything runs on one core.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedGroupKFold
from threadpoolctl import threadpool_limits

from minerisk import RiskGrader
from minerisk.grading.skill import ranked_probability_score
from minerisk.workflow.methods import Method

TABLES = ("goaf", "rockburst", "stope", "squeezing", "liquefaction_cpt")


def catboost() -> CatBoostClassifier:
    return CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)


MODELS = {
    "auto": RiskGrader,
    "pca-de-svm": lambda: RiskGrader(Method("pca-de-svm").estimator()),
    "Random forest": lambda: RandomForestClassifier(300, random_state=0),
    "LightGBM": lambda: LGBMClassifier(
        n_estimators=200,
        learning_rate=0.05,
        num_leaves=8,
        min_child_samples=5,
        verbose=-1,
        n_jobs=1,
    ),
    "CatBoost": catboost,
}


def validate(make, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    groups = pd.DataFrame(X).groupby(list(range(X.shape[1])), dropna=False).ngroup()
    truth, chances, actions, outside = [], [], [], []
    for seed in range(3):
        folds = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
        for train, test in folds.split(X, y, groups):
            model = make()
            if isinstance(model, RiskGrader):
                graded = model.fit(X[train], y[train]).assess(X[test], reasons=False)
                actions += graded.action_grade.tolist()
                outside += graded["flags"].str.contains("outside").tolist()
                chances.append(model.predict_proba(X[test]))
            else:
                filled = SimpleImputer(strategy="median").fit(X[train]).transform(X)
                chances.append(model.fit(filled[train], y[train]).predict_proba(filled[test]))
            truth.append(y[test])
    truth, chances = np.hstack(truth), np.vstack(chances)
    figures = {
        "accuracy": 100 * np.mean(chances.argmax(axis=1) == truth),
        "rps": ranked_probability_score(chances, truth).mean(),
        "Missed by the likely grade": np.mean((chances.argmax(axis=1) < truth)[truth > 0]),
    }
    if actions:
        figures["Missed by the action grade"] = np.mean((actions < truth)[truth > 0])
        figures["Over-graded by the action grade"] = np.mean((actions > truth)[truth < y.max()])
        figures["Flagged as outside experience"] = np.mean(outside)
    return figures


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
    folder = parser.parse_args().data / "tables"
    frames = {name: pd.read_csv(folder / f"{name}.csv") for name in TABLES}
    tables = {name: (f.to_numpy(float)[:, :-1], f.grade.to_numpy()) for name, f in frames.items()}

    def accuracy_row(title: str, figures: pd.DataFrame) -> None:
        row(title, *(f"{own.accuracy:.1f} / {own.rps:.4f}" for _, own in figures.items()))

    row("Accuracy % / RPS", *MODELS)
    row(*["---"] * (len(MODELS) + 1))
    results = []
    for name, (X, y) in tables.items():
        results.append(pd.DataFrame({m: validate(make, X, y) for m, make in MODELS.items()}))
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
