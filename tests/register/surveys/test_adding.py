import datetime

import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk import InputError
from minerisk.register.surveys.adding import SimilarIds
from minerisk.register.surveys.reading import pack_table, unpack_table
from minerisk.tables.reader import open_table
from minerisk.tables.table import Upload


def moves(register):
    return {c.site: (c.before, c.after) for c in register.changes().sites}


def test_the_grades_and_sentences_are_those_of_grade_in_both_languages(register, model, survey):
    table = survey({"A": 10, "B": 20, "C": 30, "D": None, "E": 900})
    register.add(table, model, date="2025-01-01")
    for lang in ("en", "zh"):
        graded = model.grade(table, lang=lang)[["Site", "action_grade", "flags", "reasons"]]
        entries = register.worklist(lang=lang).sites
        listed = sorted([e.site, e.action_grade, e.flags, e.reasons] for e in entries)
        assert listed == graded.to_numpy().tolist()


def test_the_same_survey_changes_no_byte_under_any_name_or_format(
    register, model, survey, tmp_path
):
    table = survey({"A": 10.5, "B": 30})
    table.to_csv(tmp_path / "a.csv", index=False)
    table[::-1].to_excel(tmp_path / "b.xlsx", index=False)
    model.save(tmp_path / "copy.model")
    register.add(tmp_path / "a.csv", model, date="2025-01-01")
    before = register.path.read_bytes()
    for source, by in (("a.csv", None), ("b.xlsx", tmp_path / "copy.model"), ("a.csv", "stopes")):
        assert register.add(tmp_path / source, by, date="2025/1/1").survey is None
    assert register.path.read_bytes() == before


def test_a_correction_replaces_its_rows_and_outlives_the_first_file(register, add, grades):
    add({"A": 10, "B": 10})
    added = add({"A": 30, "B": 10})
    assert (added.corrected, added.unchanged, added.added) == (1, 1, 0)
    assert add({"A": 10, "B": 10}).survey is None
    assert grades() == {"A": "high", "B": "low"}
    history = register.history("A")
    assert [(r.action_grade, r.status) for r in history.replaced] == [("low", "corrected")]
    register.withdraw(added.survey)
    assert grades() == {"A": "low", "B": "low"}


def test_any_order_of_arrival_gives_the_same_register(model, survey, tmp_path):
    rng = np.random.default_rng(0)
    surveys = {
        f"202{year}-01-01": {f"S{n}": rng.choice([10, 20, 30]) for n in rng.permutation(9)[:6]}
        for year in range(4)
    }
    last = {site: (day, span) for day, spans in surveys.items() for site, span in spans.items()}
    answers = []
    for attempt in range(3):
        register = minerisk.Register(tmp_path / f"{attempt}.db")
        for day in rng.permutation(list(surveys)).tolist():
            register.add(survey(surveys[day]), model, date=day)
        answers.append((register.worklist().plain(), register.changes().plain()))
    assert answers[0] == answers[1] == answers[2]
    names = {10: "low", 20: "mid", 30: "high"}
    assert {e["site"]: (e["date"], e["action_grade"]) for e in answers[0][0]["sites"]} == {
        site: (day, names[span]) for site, (day, span) in last.items()
    }


def test_a_site_left_out_keeps_its_grade_and_is_not_new(register, add):
    add({"A": 30, "B": 10, "C": 10}, "2024-01-01")
    add({"B": 20, "C": 10, "D": 10}, "2025-01-01")
    first = register.worklist().sites[0]
    assert (first.site, first.date, first.left_out) == ("A", "2024-01-01", True)
    assert first.age_days == (datetime.date.today() - datetime.date(2024, 1, 1)).days
    assert moves(register) == {"B": ("low", "mid"), "D": (None, "low")}
    worse = register.changes().sites[0]
    assert (worse.direction, worse.cause) == ("worse", "ground")
    assert [tuple(dict(f).values()) for f in worse.factors] == [("Span (m)", "10 m", "20 m")]


def test_a_change_of_unit_moves_no_factor(register, add, model):
    add({"A": 10.1})
    later = pd.DataFrame({"Site": ["A"], "Span (cm)": [1010], "Depth (m)": [210]})
    register.add(later, model, date="2026-01-01")
    assert [factor.factor for factor in register.history("A").sites[1].moved] == ["Depth (m)"]


def test_rows_may_have_their_own_dates(register, model, survey):
    table = survey({"A": 30, "B": 10, "a": 10}, Date=["2025-03-01", "2025-03-02", "2024-03-01"])
    table.insert(0, "Excavation date", "2001-01-01")
    assert register.add(table, model).new_sites == 2
    assert [(r.date, r.action_grade) for r in register.history("A").sites] == [
        ("2024-03-01", "low"),
        ("2025-03-01", "high"),
    ]
    longer = pd.concat([table, survey({"B": 20}, Date="2026-01-01")])
    added = register.add(longer)
    assert (added.added, added.unchanged) == (1, 3)


@pytest.mark.parametrize(
    ("columns", "date", "cause"),
    [
        ({"Site": ["A", None, " "]}, "2025-01-01", "missing in these rows: 3, 4"),
        ({"Site": ["A", "#REF!", "C"]}, "2025-01-01", "missing in these rows: 3"),
        ({"Site": ["S 1", "B", "ｓ1"]}, "2025-01-01", r"'S 1' \(2, 4\)"),
        ({}, None, "plainly gives the survey's date"),
        ({"Mining date": "2020-01-01"}, None, "plainly gives the survey's date"),
        ({"Date": ["2025-01-01", None, "2025-01-01"]}, None, "unreadable in these rows: 3"),
        ({"Date": "03/04/2025"}, None, "day/month or month/day"),
        ({}, "03/04/2025", "is not a date"),
        ({}, "2025-02-30", "is not a date"),
    ],
)
def test_a_refused_survey_leaves_no_file(register, model, survey, columns, date, cause):
    with pytest.raises(InputError, match=cause):
        register.add(survey({"A": 10, "B": 20, "C": 30}, **columns), model, id="Site", date=date)
    assert not register.path.exists()


def test_a_serial_number_is_no_id_unless_it_is_named(register, model, survey, grades):
    table = survey({1: 10, 2: 30}).rename(columns={"Site": "No."})
    with pytest.raises(InputError, match="--id"):
        register.add(table, model, date="2025-01-01")
    register.add(table, model, id="no.", date="2025-01-01")
    register.add(table, date="2026-01-01")
    assert grades() == {"2": "high", "1": "low"}


def test_ids_stay_text_and_ignore_case_and_spaces(register, add, model, grades):
    text = b"Site,Span (m),Depth (m)\n0012,10,200\n12,30,200\nN 1,10,200\n"
    register.add(Upload("a.csv", text), model, date="2024-01-01")
    assert add({"n1": 20}).new_sites == 0
    assert grades() == {"12": "high", "N 1": "mid", "0012": "low"}


@pytest.mark.parametrize(
    ("answer", "listed"), [("same", {"0012": "high"}), ("different", {"12": "high", "0012": "low"})]
)
def test_dropped_zeros_are_asked_about(register, add, survey, grades, answer, listed):
    add({"0012": 10})
    with pytest.raises(SimilarIds, match=r"'12' .* '0012'"):
        add({12: 30}, "2026-01-01")
    assert len(register.surveys()) == 1
    register.add(survey({12: 30}), date="2026-01-01", similar_ids=answer)
    assert grades() == listed


def test_a_withdrawn_survey_no_longer_counts_and_can_be_added_again(register, add, grades):
    add({"A": 10})
    register.withdraw(add({"A": 30, "B": 30}, "2062-01-01").survey)
    assert grades() == {"A": "low"}
    assert register.history("B").entry is None
    assert add({"A": 30, "B": 30}, "2062-01-01").added == 2


def test_withdrawing_a_survey_keeps_the_rows_that_its_corrected_copy_repeats(register, add, grades):
    add({"A": 10, "B": 10, "C": 10}, "2024-01-01")
    mistyped = add({"A": 30, "B": 10, "C": 30})
    corrected = add({"A": 30, "B": 20})
    register.withdraw(mistyped.survey)
    assert grades() == {"A": "high", "B": "mid", "C": "low"}
    assert [record.action_grade for record in register.history("A").sites] == ["low", "high"]
    register.withdraw(corrected.survey)
    assert set(grades().values()) == {"low"}


def test_a_date_in_the_future_is_a_caution_while_it_hides_later_surveys(register, add):
    mistyped = add({"A": 10}, "2925-01-01")
    add({"A": 30})
    assert any("2925-01-01" in str(note) for note in mistyped.notes)
    assert any("2925-01-01" in str(caution) for caution in register.worklist().cautions)
    assert any("2925-01-01" in str(caution) for caution in register.history("A").cautions)
    register.withdraw(mistyped.survey)
    assert not any("future" in str(caution) for caution in register.worklist().cautions)


def test_a_stored_table_is_graded_as_its_file_was(model):
    text = "Site;Span;Depth\n;cm;m\nA;1.050,5;200,5\nB;2.000;>250\nC;;-999\n"
    table = open_table(Upload("a.csv", text.encode()))
    again = unpack_table("a.csv", pack_table(table))
    assert model.assess(again).sites[:2, 0].tolist() == pytest.approx([10.505, 20])
    pd.testing.assert_frame_equal(model.assess(again).columns(), model.assess(table).columns())
