import numpy as np
import pytest

from minerisk.workflow.inspection import inspect
from minerisk.workflow.simulated import simulate_gas, simulate_goafs


def test_goafs_have_the_papers_eigenvalues_and_ranges():
    table = simulate_goafs(20_000, seed=3)
    published = [2.444, 2.208, 1.233, 0.911, 0.733, 0.584, 0.402, 0.290, 0.196]
    structure = inspect(table, preset="goaf").structure
    assert structure.eigenvalues == pytest.approx(published, abs=0.06)
    assert structure.correlations[3][5] == pytest.approx(0.695, abs=0.02)
    assert structure.correlations[1][5] == pytest.approx(-0.465, abs=0.02)
    assert table["Exploitation depth (m)"].between(120, 350).all()
    assert table["Measured volume (m³)"].between(744, 147_850).all()


def test_gas_levels_respect_the_legal_limits():
    table = simulate_gas(3000)
    least = np.array([0, 3, 4])[np.digitize(table["Gas concentration (%)"], [1.0, 1.5])]
    assert (table["Safety level"] >= least).all()


@pytest.mark.parametrize(("simulate", "preset"), [(simulate_goafs, "goaf"), (simulate_gas, "gas")])
def test_a_simulated_table_repeats_and_says_so_after_saving(tmp_path, simulate, preset):
    table = simulate(150, 1)
    assert table.equals(simulate(150, 1))
    assert not table.equals(simulate(150, 2))
    table.to_csv(tmp_path / "sites.csv", index=False)
    summary = inspect(tmp_path / "sites.csv", preset=preset)
    assert summary.simulated
    assert min(summary.grade_counts.values()) >= 5
    assert "stop" not in [finding.severity for finding in summary.findings]
    assert not inspect(table.drop(columns="Data"), preset=preset).simulated
