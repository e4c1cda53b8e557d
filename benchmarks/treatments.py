"""How fast treatments are found, and how close they come to the least possible change.

    python benchmarks/treatments.py

The sites are simulated goafs, and the factors are the three that the goaf preset names. The time
is that of `model.treat`, with grading, regrading and the sentences.
"""

import time

import numpy as np

import minerisk
from minerisk.workflow.treatment.changeable import changeable_factors
from minerisk.workflow.treatment.planning import plan_treatments
from minerisk.workflow.treatment.trials import Trials

SITES, CHECKED = 1000, 40


def least_size(trials: Trials, row: int, goal: int) -> float:
    """Every pair of values of the first two factors, each with a bisection of the third."""
    rows, factors = np.array([row]), trials.factors
    sizes = [
        np.append(own.scaled(own.values) - own.scaled(now), 0)
        for own, now in zip(factors, trials.present(rows)[0], strict=True)
    ]
    first, second, third = (np.append(-1, np.flatnonzero(own > 0)) for own in sizes)
    pairs = np.array(np.meshgrid(first, second)).reshape(2, -1).T
    low, high = np.zeros(len(pairs), dtype=int), np.full(len(pairs), len(third))
    while len(active := np.flatnonzero(low < high)):
        middle = (low + high)[active] // 2
        places = np.column_stack([pairs[active], third[middle]])
        reached = trials.predict(rows.repeat(len(active)), places).action <= goal
        high[active[reached]], low[active[~reached]] = middle[reached], middle[~reached] + 1
    found = high < len(third)
    totals = sizes[0][pairs[found, 0]] + sizes[1][pairs[found, 1]] + sizes[2][third[high[found]]]
    return totals.min(initial=np.inf)


def main() -> None:
    model = minerisk.train(minerisk.simulate_goafs(), preset="goaf")
    sites = minerisk.simulate_goafs(4 * SITES, seed=1)
    sites = sites[model.assess(sites, reasons=False).predictions.action > 0].head(SITES)
    seconds = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        table = model.treat(sites)
        seconds.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    wall, cpu = np.median(seconds, axis=0)
    print(f"{len(sites):,} sites above the safest grade, 3 factors, median of 3: ", end="")
    print(f"{wall:.2f} s ({cpu:.2f} s of CPU); {table['treated_grade'].count()} have a plan")

    graded = model.assess(sites.head(CHECKED))
    factors = changeable_factors(graded, None, None)[0]
    costs = {own.column.header: 1 / np.ptp(own.values) for own in factors}
    trials = Trials(graded, changeable_factors(graded, None, costs)[0])
    excess, lost = [], 0
    for row, plan in enumerate(plan_treatments(graded, costs=costs).plans):
        least = least_size(trials, row, model.grades.index(plan.goal))
        lost += plan.best is None and least < np.inf
        excess += [plan.best.cost / least - 1] if plan.best else []
    print(f"Against an exhaustive search of {CHECKED} sites: {lost} plans not found; ", end="")
    print(f"{len(excess)} plans are {np.mean(excess):.1%} larger (mean), at most {max(excess):.1%}")


if __name__ == "__main__":
    main()
