"""Real files, from the file to its grades."""

import pytest

from minerisk.messages import InputError
from minerisk.workflow.inspection import inspect
from minerisk.workflow.training import train

GRAVEL_NAMES = ["Case No.", "Date", "Earthquake Name", "Site location & Borehole name", "Reference"]
ASCENDING = {"grades": "ascending"}
REAL = {
    "goaf.xlsx": ("Hazard level", ASCENDING, [108, 59], []),
    "stope.xlsx": ("State", {"grades": "Stable,Unstable,Failure"}, [184, 69, 63], ["Location"]),
    "rockburst.csv": ("Burst_Ranking", {"grades": "N,L,M,H"}, [43, 78, 81, 44], []),
    "outburst.csv": ("Y", {"grades": "无,小,中,大"}, [6, 8, 3, 5], []),
    "squeezing.csv": ("Class", ASCENDING | {"ignore": "ε (%)"}, [33, 24, 60], ["No", "ε (%)"]),
    "seismic-bumps.arff": ("class", ASCENDING, [2414, 170], ["nbumps6", "nbumps7", "nbumps89"]),
    "gravel.xlsx": ("Liqefied ？", {"grades": "No,Yes"}, [98, 136], GRAVEL_NAMES),
    "rockburst-merged.csv": ("MR", ASCENDING, [71, 106, 140, 72], []),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_a_real_file_is_inspected_trained_on_and_graded(real_data, name):
    path, (target, options, counts, carried) = real_data / "as-saved" / name, REAL[name]
    summary = inspect(path, target, **options)
    assert (summary.rows, list(summary.grade_counts.values())) == (sum(counts), counts)
    assert [column.name for column in summary.columns if column.why] == carried
    assert not summary.time_ordered
    model = train(path, target, **options)
    assert model.training.features == summary.features
    assert model.training.grade_counts == summary.grade_counts
    graded = model.grade(path)
    assert len(graded) == sum(counts)
    assert set(carried) <= set(graded.columns.str.strip())
    assert set(graded.action_grade) <= set(summary.grade_counts)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("rockburst.csv", "Burst_Ranking", "unknown: H, L, M, N.*--grades"),
        ("squeezing.csv", "Class", r"ε \(%\).*--ignore.*--keep"),
    ],
)
def test_a_real_file_that_needs_an_option_stops_training(real_data, name, target, cause):
    path, options = real_data / "as-saved" / name, ASCENDING if target == "Class" else {}
    with pytest.raises(InputError, match=cause):
        train(path, target, **options)
    assert [finding.severity for finding in inspect(path, target, **options).findings].count(
        "stop"
    ) == 1


@pytest.mark.slow
def test_gravels_hand_typed_columns_stay_numeric(real_data):
    summary = inspect(real_data / "as-saved/gravel.xlsx", "Liqefied ？", grades="No,Yes")
    assert {column.kind for column in summary.columns if column.role == "input"} == {"number"}
    notes = " ".join(map(str, summary.notes))
    assert all(f"'{cell}'" in notes for cell in ("*", "0.5a", "< 5", "～5"))


@pytest.mark.slow
def test_merged_rockbursts_are_near_duplicates(real_data):
    findings = inspect(real_data / "as-saved/rockburst-merged.csv", "MR").findings
    (found,) = (str(f.message) for f in findings if f.kind == "near-duplicates")
    assert "(3, 386)" in found


@pytest.mark.slow
def test_only_the_methane_logs_are_sequences_and_no_clean_table_is_stopped(real_data):
    paths = sorted((real_data / "tables").glob("*.csv"))
    assert paths
    for path in paths:
        summary = inspect(path, "grade", **ASCENDING)
        assert summary.time_ordered == path.name.startswith("methane")
        assert "stop" not in [finding.severity for finding in summary.findings]
