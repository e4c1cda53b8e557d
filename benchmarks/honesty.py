"""Whether the stated rates, bounds, intervals and tests hold as often as they claim.

    python benchmarks/honesty.py [training] [groups] [check] [compare] [--tables N]

All data are simulated. `training` trains as `minerisk train` would. The other parts put very cheap
models through the same splits, thresholds and tests, so that many tables can be tried.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
from sklearn.naive_bayes import GaussianNB

import minerisk
from minerisk.evaluation.intervals import (
    SIGNIFICANCE,
    by_site,
    lead_p_values,
    overlap_factor,
    promise_statuses,
)
from minerisk.evaluation.validation import Sites, outer_splits, paper_splits, partitions
from minerisk.grading import conformal
from minerisk.grading.skill import skill_level

Rows = Iterator[list[str]]

SOURCES = {
    "80 rows, 4 factors": (80, 4, 0.8),
    "120 rows, 25 factors (22 useless)": (120, 25, 0.5),
    "80 rows, no signal": (80, 4, 1000.0),
}


def simulate(rows: int, factors: int, blur: float, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, factors))
    level = z[:, 0] - 0.6 * z[:, 1] + 0.5 * (z[:, 2] > 0.5) + blur * rng.normal(size=rows)
    grades = np.digitize(level / np.hypot(1.2, blur), [-0.2, 0.8])
    return pd.DataFrame(np.exp(z / 2)).add_prefix("x").assign(grade=grades)


def correlated(
    rng: np.random.Generator, groups: np.ndarray, correlation: float, *shape: int
) -> np.ndarray:
    """Standard normal values, with this correlation between the rows of one group."""
    shared = rng.normal(size=(groups.max() + 1, *shape))[groups]
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * rng.normal(size=shared.shape)


def percents(*series: object) -> list[str]:
    return [f"{np.mean(each):.1%}" for each in series]


def training(tables: int = 100) -> Rows:
    """Each model is scored on 4,000 fresh sites, which gives its true accuracy and miss rates."""
    yield [
        "Simulated source",
        "Missed, grades 1 and 2 (promise: 10%)",
        "Within the 95% bound",
        "Accuracy within its 95% interval",
        "Said to have skill",
    ]
    for name, (rows, factors, blur) in SOURCES.items():
        fresh = simulate(4000, factors, blur, seed=10**6)
        missed, bounded, covered, skilled = [], [], [], []
        for seed in range(tables):
            model = minerisk.train(simulate(rows, factors, blur, seed), "grade", grades="ascending")
            given, stated = model.assess(fresh, reasons=False).predictions, model.training
            rates = [(given.action[fresh.grade == k] < k).mean() for k in (1, 2)]
            missed.append(rates)
            bounded += [rate <= p.upper for rate, p in zip(rates, stated.promises, strict=True)]
            accuracy = (given.likely == fresh.grade).mean()
            covered.append(stated.accuracy.low <= accuracy <= stated.accuracy.high)
            skilled.append(stated.scores.skill in ("clear", "weak"))
        means = ", ".join(percents(*np.transpose(missed)))
        yield [name, means, *percents(bounded, covered, skilled)]


def groups(tables: int = 300) -> Rows:
    """Naive Bayes in a RiskGrader learns from groups of 15 sites, and grades new groups."""
    yield [
        "Hazardous groups",
        "Correlation within a group",
        "Stated",
        "Missed",
        "Within the 95% bound",
    ]
    for count, correlation in [
        (3, 0.5),
        (3, 0.9),
        (5, 0.5),
        (5, 0.9),
        (12, 0.5),
        (12, 0.9),
        (5, 0),
    ]:
        rng, members = np.random.default_rng(0), np.repeat(np.arange(count + 12), 15)
        y, fresh = 1 * (members < count), rng.normal(1, size=(2000, 2))
        missed, bounded = [], []
        for _ in range(tables):
            X = correlated(rng, members, correlation, 2) + y[:, None]
            grader = minerisk.RiskGrader(GaussianNB()).fit(X, y, members)
            # The thresholds alone: flags would raise more sites.
            action = conformal.actions(grader.predict_proba(fresh), grader.fitted_.thresholds)
            missed.append((action == 0).mean())
            bounded.append(missed[-1] <= grader.promises_[0].upper)
        yield [str(count), str(correlation), *percents(grader.promises_[0].rate, missed, bounded)]


def check(tables: int = 500) -> Rows:
    """A model knows the true probabilities of five grades. Only its thresholds are learned."""
    yield [
        "Past sites",
        "Later sites",
        "Sound model called broken (stated: at most 5%)",
        "Grades said to hold",
        "Drifted model called broken",
    ]
    cuts, labels = np.array([-np.inf, -1.2, -0.4, 0.4, 1.2, np.inf]), list("01234")

    def sites(members: np.ndarray, drift: float = 0) -> tuple[np.ndarray, np.ndarray]:
        seen, unseen = correlated(rng, members, 0.95, 2).T
        chances = np.diff(ndtr((cuts - 1.3 * seen[:, None]) / 0.6))
        return chances, np.digitize(1.3 * seen + 0.6 * unseen + drift, cuts[1:-1])

    for past, later, surveys in [
        (150, 50, 1),
        (150, 300, 1),
        (150, 5000, 1),
        (2000, 300, 1),
        (150, 100, 4),
    ]:
        rng, members = np.random.default_rng(0), np.repeat(np.arange(later), surveys)
        sound, drifted = [], []
        for _ in range(tables):
            rows, shares = np.arange(past), np.full(5, 0.2)
            [thresholds], promises = conformal.calibrate(
                *sites(rows), rows, shares, labels, np.array([0.1])
            )
            for drift, found in [(0, sound), (0.7, drifted)]:
                chances, truth = sites(members, drift)
                action = conformal.actions(chances, thresholds)
                found.append(list(promise_statuses(promises, truth, action, members).values()))
        false, true = ((np.array(each) == "broken").any(axis=1) for each in (sound, drifted))
        name = f"{later:,}" + f", surveyed {surveys} times" * (surveys > 1)
        yield [f"{past:,}", name, *percents(false, np.array(sound) == "holds", true)]


def compare(tables: int = 1000) -> Rows:
    """Nine nearest-centroid classifiers each see the same 3 factors through their own noise."""
    yield [
        "Simulated source",
        "Splits",
        "False lead (stated: at most 5%)",
        "A method that only guesses is found to trail",
    ]
    for name, count, size, signal in [
        ("200 rows", 200, 1, 1.0),
        ("200 rows, weak signal", 200, 1, 0.55),
        ("120 rows, no signal", 120, 1, 0.0),
        ("100 groups of 4 rows", 100, 4, 1.0),
    ]:
        for protocol in (False, True):
            rng, members = np.random.default_rng(0), np.repeat(np.arange(count), size)
            y, false, found = members % 2, [], []
            sites = Sites(pd.DataFrame(index=members), y, ["0", "1"], members, False)
            nested = outer_splits(partitions(sites, 0), y)
            splits = paper_splits(sites, 1, 3, 1, 0) if protocol else nested
            rows = np.concatenate([test for _, test in splits])
            for _ in range(tables):
                shared, own = (correlated(rng, members, 0.9, methods, 3) for methods in (1, 9))
                X = 0.8 * shared + 0.6 * own + signal * y[:, None, None]
                chances = np.vstack([nearest_centroid(X, y, *split) for split in splits]).T
                false.append(trailing(chances, y, rows, members, len(splits)).any())
                chances[0] = rng.random(count)[members[rows]]
                found.append(trailing(chances, y, rows, members, len(splits))[0])
            splitting = "One split, 2:1" if protocol else "5 folds"
            yield [name, splitting, *percents(false), *(percents(found) if signal else ["-"])]


def nearest_centroid(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """The chance of a hazard for test rows x methods, from rows x methods x factors."""
    safe, hazardous = (np.square(X[test] - X[train][y[train] == k].mean(axis=0)) for k in (0, 1))
    return expit((safe - hazardous).sum(axis=2) / 2)


def trailing(
    chances: np.ndarray, y: np.ndarray, rows: np.ndarray, members: np.ndarray, splits: int
) -> np.ndarray:
    hits = (chances > 0.5) == y[rows]
    best = hits.sum(axis=1).argmax()
    errors, sites = by_site(np.square(chances[best] - y[rows]), rows)
    overlap = overlap_factor(splits, skill_level(errors, np.full(len(sites), 0.25), members[sites]))
    return lead_p_values(hits, rows, members, best, overlap) < SIGNIFICANCE


def main() -> None:
    parts = {part.__name__: part for part in (training, groups, check, compare)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--tables", type=int, help="simulated tables behind each row")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    for name in options.parts:
        rows = parts[name](options.tables) if options.tables else parts[name]()
        header = next(rows)
        print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
        for row in rows:
            print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
