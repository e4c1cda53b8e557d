"""Whether the stated miss rate, its bound and the accuracy interval hold as often as they claim.

    python benchmarks/honesty.py [--tables 100]

Each simulated table is trained on as `minerisk train` would, and the model is then scored on 4,000
fresh sites from the same source, which gives its true accuracy and miss rates.
"""

import argparse

import numpy as np
import pandas as pd

import minerisk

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=100)
    tables = parser.parse_args().tables
    print(
        "| Simulated source | Missed, grades 1 and 2 (promise: 10%) | Within the 95% bound | ",
        end="",
    )
    print("Accuracy within its 95% interval | Said to have skill |\n|---|---|---|---|---|")
    for name, (rows, factors, blur) in SOURCES.items():
        fresh = simulate(4000, factors, blur, seed=10**6)
        missed, bounded, covered, skilled = [], [], [], []
        for seed in range(tables):
            model = minerisk.train(simulate(rows, factors, blur, seed), "grade", grades="ascending")
            truth, stated = minerisk.check(model, fresh).scores, model.training
            rates = [truth.action.missed_by_grade[p.grade].estimate for p in stated.promises]
            missed.append(rates)
            bounded += [rate <= p.upper for rate, p in zip(rates, stated.promises, strict=True)]
            covered.append(stated.accuracy.low <= truth.accuracy.estimate <= stated.accuracy.high)
            skilled.append(stated.scores.skill in ("clear", "weak"))
        means = ", ".join(f"{mean:.1%}" for mean in np.mean(missed, axis=0))
        shares = " | ".join(f"{np.mean(each):.1%}" for each in (bounded, covered, skilled))
        print(f"| {name} | {means} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
