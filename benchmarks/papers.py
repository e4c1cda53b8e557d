"""`minerisk compare` on three real tables, to test the two papers' claims.

    python benchmarks/papers.py DATA_FOLDER

A dagger marks a method whose accuracy is below the best one's by more than noise.
"""

import argparse
import time
from pathlib import Path

import minerisk

TABLES = ("goaf", "rockburst", "stope")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "tables"
    results, seconds = [], []
    for name in TABLES:
        start = time.perf_counter()
        results.append(
            minerisk.compare(folder / f"{name}.csv", "grade", grades="ascending").methods
        )
        seconds.append(f"{time.perf_counter() - start:.0f}")
    print("| Accuracy % (95% interval) / RPS | " + " | ".join(TABLES) + " |\n|---|---|---|---|")
    for method in results[0]:
        cells = (
            f"{100 * own.accuracy.estimate:.1f} ({100 * own.accuracy.low:.0f}–"
            f"{100 * own.accuracy.high:.0f}) / {own.rps:.3f}{'' if own.within_noise else ' †'}"
            for own in (result[method] for result in results)
        )
        print(f"| `{method}` | " + " | ".join(cells) + " |")
    print("| Seconds for all nine | " + " | ".join(seconds) + " |")


if __name__ == "__main__":
    main()
