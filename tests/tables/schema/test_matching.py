import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minerisk.messages import InputError
from minerisk.tables.parsing.units import powers_of_ten, split_unit
from minerisk.tables.reader import open_table
from minerisk.tables.schema.factors import Factor, factors_of
from minerisk.tables.schema.header_matching import match_headers
from minerisk.tables.schema.matching import match_factors

METHANE = Factor(name="CH4", kind="number", unit="%", aliases=["瓦斯浓度"], lowest=0, highest=100)
METHOD = Factor(name="Method", kind="number", codes={"shallow": 1, "deep-hole": -1, "none": 0})
ROCK = Factor(name="Rock", kind="category", categories=["Shale", "NA", "2"])


def matched(factor, cells, header=None, past=None):
    frame = pd.DataFrame({header or factor.name: pd.Series(cells, dtype=object)})
    return match_factors(open_table(frame), [factor], past)


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("D (m)", "D", "m"),
        ("K(MPa)", "K", "MPa"),
        ("σθ/MPa", "σθ", "MPa"),
        ("面积（㎡）", "面积", "m²"),
        ("风速/(m·s-1)", "风速", "m/s"),
        ("Wind, m/s", "Wind", "m/s"),
        ("wind_m_s", "wind", "m/s"),
        ("depth_ft", "depth", "ft"),
        ("Depth in feet", "Depth", "ft"),
        ("DEPTH [M]", "DEPTH", "m"),
        ("CH4%", "CH4", "%"),
        ("CH4 %LEL", "CH4", "%LEL"),
        ("CH4 (% LEL)", "CH4", "%LEL"),
        ("温度℃", "温度", "°C"),
        *((plain, plain, None) for plain in ("B/H", "σc/σt", "sigma_t", "Q_min", "Stress (max)")),
    ],
)
def test_units_in_headers(header, name, unit):
    assert split_unit(header) == (name, unit)


@pytest.mark.parametrize(
    ("given", "needed", "value", "expected"),
    [
        ("ppm", "%", 15000, 1.5),
        ("ft", "m", 100, 30.48),
        ("kPa", "MPa", 2500, 2.5),
        ("°F", "°C", 212, 100),
        ("°C", "K", 0, 273.15),
        ("万m³", "m3", 1.5, 15000),
        ("ft/min", "m/s", 1000, 5.08),
    ],
)
def test_exact_conversions(given, needed, value, expected):
    found = matched(Factor(name="x", kind="number", unit=needed), [value], f"X ({given})")
    assert found.values["x"][0] == pytest.approx(expected, rel=1e-14)
    assert f"converted from {given}" in str(found.notes[0])


def test_a_legal_limit_is_not_missed_by_rounding():
    assert matched(METHANE, [10000, 15000], "CH4 (ppm)").values["CH4"].tolist() == [1, 1.5]


@pytest.mark.parametrize(
    "text", ["CH4 (%LEL)\n20\n", "CH4 (mg/m3)\n20\n", "CH4,x\n%LEL,m\n20,1\n", "CH4 (permil)\n2\n"]
)
def test_a_unit_without_an_exact_conversion_is_refused(opened, text):
    with pytest.raises(InputError, match="CH4"):
        match_factors(opened(text), [METHANE])


def test_a_units_row_is_converted(opened):
    table = opened("瓦斯浓度,Wind\nppm,m/s\n16000,2\n")
    assert match_factors(table, [METHANE]).values["CH4"].tolist() == [1.6]


def test_columns_may_be_reordered_recased_or_added(opened):
    past = opened("Depth (m),Rock,Span\n100,Shale,5\n200,Granite,6\n")
    factors = factors_of(past, past.headers)
    found = match_factors(
        opened("SPAN,New,rock,depth（m）\n5,x,SHALE,100\n6,y,granite,200\n"), factors
    )
    pd.testing.assert_frame_equal(found.values, past.values)
    assert found.headers["Depth (m)"] == "depth（m）"


def test_a_missing_or_doubled_column_is_refused(opened):
    with pytest.raises(InputError, match=r"'CH4'.* nearest .* 'CH-4'"):
        match_factors(opened("Wind,CH-4\n1,2\n"), [METHANE])
    with pytest.raises(InputError, match="Several columns"):
        match_factors(opened("CH4 (%),CH4 (ppm)\n1,2\n"), [METHANE])


@pytest.mark.parametrize("second", ["瓦斯浓度", "瓦斯浓度 (ppm)", "CH4", "ch4_ppm", "CH4 (%LEL)"])
def test_any_two_columns_that_could_be_one_factor_are_refused(opened, second):
    table = opened(f"CH4 (%),{second}\n0.1,1.9\n")
    for factor in (METHANE, METHANE.model_copy(update={"name": "CH4 (%)"})):
        with pytest.raises(InputError, match=re.escape(f"'CH4 (%)', '{second}'")):
            match_factors(table, [factor])
        assert match_headers(table, [factor.apart_from([second])]) == {factor.name: "CH4 (%)"}


def test_a_column_that_is_plainly_something_else_is_no_rival(opened):
    past = opened("Grade (%),D (m),Depth (m),Depth (ft),Grade\n1,2,3,4,5\n")
    factors = factors_of(past, past.headers[:4])
    new = opened("grade (%),D (ft),depth(m),depth(ft),Grade,d (mm),D (MPa)\n1,2,3,4,5,6,7\n")
    assert list(match_headers(new, factors).values()) == new.headers[:4]


@pytest.mark.parametrize("unit", ["A", "kW", "rpm", "t/h", "dB"])
@pytest.mark.parametrize("form", ["Load ({})", "LOAD [{}]", "Load/{}", "load_{}", "负荷（{}）"])
def test_any_unit_equals_itself(unit, form):
    factor = Factor(name="Load", kind="number", unit=unit, aliases=["负荷"])
    found = matched(factor, [5], form.format(unit))
    assert (found.values["Load"][0], found.assumed_units, found.notes) == (5, [], [])
    with pytest.raises(InputError, match="lacks"):
        matched(factor, [5], form.format("mA"))


def test_no_hint_is_given_when_nothing_is_near(opened):
    table = opened("Site,Wind (%)\nA,2\n")
    for refused in (lambda: match_factors(table, [METHANE]), lambda: table.find("Depth (%)")):
        with pytest.raises(InputError) as caught:
            refused()
        assert "nearest" not in str(caught.value)
    with pytest.raises(InputError, match=r"nearest to 'Wind speed' is 'Wind \(%\)'"):
        table.find("Wind speed")


def test_a_refusal_about_headers_names_a_guessed_encoding(opened):
    table = replace(opened("CH4 (m),x\n1,2\n"), guessed_encoding="cp1250")
    for refused in ([METHANE], [ROCK]):
        with pytest.raises(InputError, match=r"cp1250.*--encoding"):
            match_factors(table, refused)
    with pytest.raises(InputError, match=r"cp1250.*--encoding"):
        table.find("Depth")


def test_in_a_dataframe_a_point_is_doubted_only_where_thousands_fit_the_past_sites():
    past = {"CH4": np.array([0.0, 0.05, 0.4, 0.6, 1.8])}
    found = matched(METHANE, ["16.000", 16.0, "16.0", "900"], "CH4 (ppm)", past)
    assert [cell[:3] for cell in found.odd] == [(0, "CH4", "unreadable")]
    assert not matched(METHANE, ["1.250", "0.125"], "CH4 (%)", past).odd


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("CH4 (ppm),x\n16.000,1\n900,2\n", ["unreadable"]),
        ("CH4 (ppm),x\n16.000,1.5\n900,2\n", []),
        ("CH4 (%),x\n1.250,1\n1,2\n", []),
    ],
)
def test_so_it_is_in_a_file_split_at_commas_that_shows_no_decimal_point(opened, text, kinds):
    found = match_factors(opened(text), [METHANE], {"CH4": np.array([0.05, 0.4, 1.8])})
    assert [cell.kind for cell in found.odd] == kinds


def test_a_row_of_unknown_units_gives_the_factors_own(opened):
    factor = Factor(name="Power", kind="number", unit="kW")
    table = opened(
        "Current,Power,Speed\nA,kW,rpm\n" + "".join(f"{n},{n},{2 * n}\n" for n in range(12))
    )
    assert (len(table), match_factors(table, [factor]).assumed_units) == (12, [])


def test_words_that_a_factor_does_not_list():
    assert matched(METHOD, ["none", "shalow", "?", 1]).unlisted["Method"].tolist() == [1]
    assert matched(ROCK, ["shale", None, "Shael"]).unlisted["Rock"].tolist() == [2]
    assert matched(METHANE, ["fault"]).unlisted == {}


def test_one_column_does_not_serve_two_factors(opened):
    factors = [Factor(name=name, kind="number") for name in ("d", "D")]
    with pytest.raises(InputError, match="lacks needed columns: 'd'"):
        match_factors(opened("D,x\n1,2\n"), factors)


def test_odd_cells():
    cells = [
        1.6,
        ">5",
        "<0.1",
        "~1",
        "fault",
        -2,
        None,
        "9000 ppm",
        "20 %LEL",
        True,
        "1,234",
        ">200",
    ]
    found = matched(METHANE, cells)
    nan = np.nan
    np.testing.assert_array_equal(
        found.values["CH4"], [1.6, 5, 0.1, 1, nan, nan, nan, 0.9, nan, nan, nan, nan]
    )
    assert [(cell.row, cell.kind, cell.text) for cell in found.odd] == [
        (1, "above", ">5"),
        (2, "below", "<0.1"),
        (3, "approximate", "~1"),
        (4, "unreadable", "fault"),
        (5, "impossible", "-2"),
        (8, "unreadable", "20 %LEL"),
        (9, "unreadable", "TRUE"),
        (10, "unreadable", "1,234"),
        (11, "impossible", ">200"),
    ]


def test_placeholders_are_found_before_conversion_and_the_check_for_impossible_values():
    found = matched(METHANE, [3000, 4000, -999, 99999, "-9999", ">99999", -5], "CH4 (ppm)")
    assert [cell.kind for cell in found.odd] == ["placeholder"] * 3 + ["above", "impossible"]
    np.testing.assert_allclose(found.values["CH4"], [0.3, 0.4, *[np.nan] * 3, 9.9999, np.nan])
    assert any("not measured" in str(n) and "A4 '-999'" in str(n) for n in found.notes)


def test_in_grading_the_past_sites_tell_a_placeholder():
    depth = Factor(name="Depth", kind="number", unit="m")

    def kinds(header, cells, past):
        table = open_table(pd.DataFrame({header: cells}))
        return [cell.kind for cell in match_factors(table, [depth], {"Depth": np.array(past)}).odd]

    assert kinds("Depth", [999], [20.0, 90]) == ["placeholder"]
    assert kinds("Depth", [999, 20, 30], [600.0, 1100]) == []
    assert kinds("Depth (cm)", [9999], [20.0, 90]) == []
    assert kinds("Depth", [-999], [20.0, -999, 90]) == ["placeholder"]


def test_a_factors_own_codes_and_a_frost_are_no_placeholders():
    assert [(c.row, c.kind) for c in matched(METHOD, [1, -1, -999]).odd] == [(2, "placeholder")]
    assert not matched(Factor(name="T", kind="number", unit="°C"), [4.5, 12, 20, -1]).odd


@pytest.mark.parametrize(
    ("text", "middle", "low", "high"),
    [
        ("0.5±1.5", 0.5, 0, 2),
        ("0.3+/-2", 0.3, 0, 2.3),
        ("0,5 +- 0,25 %", 0.5, 0.25, 0.75),
        ("5000 ppm ± 2500", 0.5, 0.25, 0.75),
        *((text, 1.5, 1, 2) for text in ("1-2", "1~2", "1～2", "1 – 2", "1%-2%", "1 to 2", "1至2")),
        ("1e-1-3e-1", 0.2, 0.1, 0.3),
        ("5000-15000ppm", 1, 0.5, 1.5),
    ],
)
def test_a_range_carries_its_ends(text, middle, low, high):
    found = matched(METHANE, [0.2, text])
    [cell] = found.odd
    assert cell[:4] == (1, "CH4", "range", text)
    assert (found.values["CH4"][1], cell.low, cell.high) == pytest.approx((middle, low, high))


def test_a_range_is_converted_from_the_headers_unit():
    [cell] = matched(Factor(name="T", kind="number", unit="°C"), ["-40~-4"], "T (°F)").odd
    assert (cell.low, cell.high) == pytest.approx((-40, -20))


@pytest.mark.parametrize(
    "text", ["2-1", "2024-01", "1-2-3", "1±x", "1±2x", "1%-2m", "1,234-2", "1-"]
)
def test_what_is_no_plain_range_is_unreadable(text):
    assert [cell.kind for cell in matched(METHANE, [text]).odd] == ["unreadable"]


def test_assumed_units_are_named():
    assert matched(METHANE, [0.5, "1%"]).assumed_units == ["CH4"]
    assert matched(METHANE, ["0.5%"]).assumed_units == []
    found = matched(METHANE, [0.016], "CH4 (fraction)")
    assert (found.assumed_units, found.values["CH4"][0]) == ([], pytest.approx(1.6))


def test_units_a_power_of_ten_apart():
    assert powers_of_ten("%") == {"fraction": 100, "‰": 0.1, "ppm": 1e-4, "ppb": 1e-7}
    assert powers_of_ten("m") == {"km": 1000, "cm": 0.01, "mm": 0.001, "μm": 1e-6}
    assert powers_of_ten("°C") == powers_of_ten("rpm") == {}


def test_codes():
    found = matched(METHOD, ["Shallow ", "deep-hole", "None", -1, "1.0", 3, "caving"])
    np.testing.assert_array_equal(found.values["Method"], [1, -1, 0, -1, 1, np.nan, np.nan])
    assert [(cell.row, cell.kind) for cell in found.odd] == [(5, "impossible"), (6, "unreadable")]


def test_categories_are_spelled_as_in_training():
    values = matched(ROCK, ["SHALE", "na", 2.0, "Basalt", "?"]).values["Rock"]
    assert values.tolist()[:4] == ["Shale", "NA", "2", "Basalt"]
    assert pd.isna(values[4])


def test_an_ambiguous_column_stops_only_work_that_uses_it(opened):
    table = opened('CH4,Cost\n0.5,"1,234"\n')
    assert match_factors(table, [METHANE]).values["CH4"].tolist() == [0.5]
    with pytest.raises(InputError, match="--decimal"):
        factors_of(table, ["Cost"])
    with pytest.raises(InputError, match="--decimal"):
        match_factors(table, [Factor(name="Cost", kind="number")])


JSON_VALUES = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    st.integers(-(10**400), 10**400),
    st.text(st.characters(), max_size=5),
    st.text("0123456789.,<>% ", max_size=6),
    st.sampled_from(["1e308 fraction", "\ud800", [1], {"a": 1}, "shallow", "shale"]),
)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(JSON_VALUES, min_size=1, max_size=5), st.sampled_from([METHANE, METHOD]))
def test_any_row_reads_alone_as_in_a_batch(cells, factor):
    past = {"CH4": np.array([0.1, 0.4, 1.2])}
    batch = matched(factor, cells, past=past)
    for row, cell in enumerate(cells):
        alone = matched(factor, [cell], past=past)
        np.testing.assert_array_equal(alone.values.iloc[0], batch.values.iloc[row])
        assert [odd[1:] for odd in alone.odd] == [odd[1:] for odd in batch.odd if odd.row == row]
    labels = matched(ROCK, cells)
    assert len(labels.values) == len(cells)
    assert all(str(note).encode() for note in [*batch.notes, *labels.notes])
