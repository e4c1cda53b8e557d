"""Time the parameter search beside the usual tools, and print Markdown tables.

    python benchmarks/tuning.py DATA [svm] [scores] [lssvm] [cores] [large] [kernels]

DATA holds tables/NAME.csv, whose last column is the grade. Every search is DE with 20 members and
30 generations over the default space, on the same five folds of min-max scaled rows, on one core
unless stated. Times are wall-clock seconds after compiling. Ours include making the final fit, and
are medians over five seeds; best scores are for seed 0.
"""

import argparse
import time
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
import tuning_peers as peers
from scipy.stats import sem
from threadpoolctl import threadpool_limits

from minerisk.models.preprocessing.scalers import RangeScaler
from minerisk.models.svm.lssvm import LSSVMClassifier
from minerisk.models.svm.svm import SVMClassifier
from minerisk.models.tuning.classifier import TunedClassifier, default_space
from minerisk.search.evolution import DifferentialEvolution
from minerisk.solvers.kernels import KERNELS
from minerisk.solvers.multiclass import SCHEMES
from minerisk.splitting import make_splits

TABLES = ("squeezing", "goaf", "rockburst", "stope")
POPULATION, GENERATIONS = 20, 30
SEEDS = range(5)
SAMPLE_EVERY = 13


class RecordedEvolution(DifferentialEvolution):
    """Keeps the candidates that it tried."""

    def run(self, objective, space, random_state=None):
        self.tried = []

        def recorded(points, cutoffs):
            self.tried += [space.decode(point) for point in points]
            return objective(points, cutoffs)

        return super().run(recorded, space, random_state)


def load(folder, name, rows=None):
    """X, y and the splits. With `rows`, that many evenly spaced rows of the table."""
    table = pd.read_csv(folder / "tables" / f"{name}.csv", encoding="utf-8")
    if rows:
        table = table.iloc[np.linspace(0, len(table) - 1, rows).astype(int)]
    factors = pd.get_dummies(table.iloc[:, :-1]).astype(float)
    X = RangeScaler().fit_transform(factors.fillna(factors.median()).to_numpy())
    y = table.iloc[:, -1].to_numpy()
    return X, y, make_splits(5, X, y)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def ours(classifier, data, seed=0, n_jobs=None, search=None):
    X, y, splits = data
    search = search or DifferentialEvolution(POPULATION, GENERATIONS)
    return timed(TunedClassifier(classifier, search, None, splits, n_jobs, seed).fit, X, y)


def theirs(peer, data):
    return peers.scipy_search(peer(*data), default_space(), POPULATION, GENERATIONS, seed=0)


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title, *columns):
    print(f"\n## {title}\n")
    line(*columns)
    line(*["---"] * len(columns))


def against(folder, title, classifier, rivals):
    heading(f"{title}: seconds (best score), and times slower than ours", "Table", "Ours", *rivals)
    ratios = []
    for name in TABLES:
        data = load(folder, name)
        runs = [ours(classifier, data, seed) for seed in SEEDS]
        seconds = median(run[0] for run in runs)
        results = [timed(theirs, peer, data) for peer in rivals.values()]
        ratios.append([took / seconds for took, _ in results])
        line(
            f"{name}, {len(data[1])} rows",
            f"{seconds:.3f} ({runs[0][1].best_score_:.3f})",
            *(f"{took:.2f} ({best:.3f}), {took / seconds:.1f}x" for took, best in results),
        )
    means = (geometric_mean(column) for column in zip(*ratios, strict=True))
    line("Geometric mean", "", *(f"{mean:.1f}x" for mean in means))


def svm(folder):
    rivals = {
        "cross_val_score(SVC)": peers.scikit_learn,
        "LIBSVM directly": peers.libsvm,
        "SVC, precomputed kernel": peers.precomputed,
        "scikit-learn-intelex": peers.intelex,
    }
    against(folder, "SVM search beside SciPy's DE", SVMClassifier(), rivals)


def lssvm(folder):
    rivals = {"NumPy refits": peers.numpy_refits}
    against(folder, "LS-SVM search beside SciPy's DE", LSSVMClassifier(), rivals)


def scores(folder):
    heading(
        "The best score found: mean and standard error of 10 seeds", "Table", "Ours", "SciPy's DE"
    )
    for name in TABLES:
        data, space = load(folder, name), default_space()
        own = [ours(SVMClassifier(), data, seed)[1].best_score_ for seed in range(10)]
        score = peers.libsvm(*data)
        other = [peers.scipy_search(score, space, POPULATION, GENERATIONS, s) for s in range(10)]
        line(name, *(f"{np.mean(each):.4f} ± {sem(each):.4f}" for each in (own, other)))


def cores(folder):
    heading(
        "The second core", "Classifier", "Table", "One core, s", "Two, s", "Gain", "Same result"
    )
    tables = [(name, None) for name in TABLES] + [("methane_train", 1000)]
    for classifier in (SVMClassifier(), LSSVMClassifier()):
        for name, rows in tables:
            data = load(folder, name, rows)
            seeds = SEEDS[:1] if rows else SEEDS
            pairs = [[ours(classifier, data, seed, n_jobs) for n_jobs in (1, 2)] for seed in seeds]
            one, two = (median(pair[side][0] for pair in pairs) for side in (0, 1))
            same = all(
                a.best_params_ == b.best_params_ and np.array_equal(a.history_, b.history_)
                for (_, a), (_, b) in pairs
            )
            label = f"{name}, {len(data[1])} rows"
            figures = f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}x"
            line(type(classifier).__name__, label, *figures, "yes" if same else "NO")


def large(folder):
    heading(
        f"SVM search at 2,000 rows (scikit-learn's time is estimated from every {SAMPLE_EVERY}th "
        "of the same candidates)",
        "Table",
        "Ours, s",
        "cross_val_score(SVC), s",
        "Times slower",
        "Our best score",
        "SVC's score at our best",
    )
    for name in ("methane_train", "seismic_bumps"):
        data, search = load(folder, name, 2000), RecordedEvolution(POPULATION, GENERATIONS)
        seconds, tuned = ours(SVMClassifier(), data, search=search)
        score = peers.scikit_learn(*data)
        sample = [timed(score, c["C"], c["gamma"])[0] for c in search.tried[::SAMPLE_EVERY]]
        estimate = np.mean(sample) * len(search.tried)
        scores = f"{tuned.best_score_:.4f}", f"{score(**tuned.best_params_):.4f}"
        line(name, f"{seconds:.1f}", f"{estimate:.0f}", f"{estimate / seconds:.0f}x", *scores)


def kernels(folder):
    tables = {"rockburst": load(folder, "rockburst"), "methane": load(folder, "methane_train", 600)}
    classifiers = {"SVM": SVMClassifier, "LS-SVM": LSSVMClassifier}
    columns = [f"{m}, {t}, {len(data[1])} rows" for m in classifiers for t, data in tables.items()]
    heading("Every kernel and scheme: seconds (best score)", "Kernel", "Scheme", *columns)
    settings = [(kernel, "ovo") for kernel in (*KERNELS, "0.7*rbf+0.3*linear")]
    for kernel, scheme in settings + [("rbf", scheme) for scheme in SCHEMES[1:]]:
        runs = [
            ours(classifier(kernel=kernel, multiclass=scheme), data)
            for classifier in classifiers.values()
            for data in tables.values()
        ]
        line(kernel, scheme, *(f"{took:.2f} ({tuned.best_score_:.3f})" for took, tuned in runs))


def main():
    sections = {
        section.__name__: section for section in (svm, scores, lssvm, cores, large, kernels)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; default all")
    options = parser.parse_args()
    if unknown := set(options.sections) - sections.keys():
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    with threadpool_limits(1):
        for classifier in (SVMClassifier(), LSSVMClassifier()):
            ours(classifier, load(options.data, TABLES[0]))
        for name in options.sections or sections:
            sections[name](options.data)


if __name__ == "__main__":
    main()
