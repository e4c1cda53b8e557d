import pandas as pd
import pytest

from minerisk.messages import InputError

FORMS = ["csv", "xlsx", "xls", "ods"]
HEADER = ["Site", "Depth", "Span", "Rock", "Grade"]
SITES = [
    ["S1", 120.5, 10, "granite", 1],
    ["S2", 340, 22.5, "shale", 3],
    ["S3", 210, 15, "granite", 2],
    ["S4", 275, 31, "shale", 3],
]
CLEAN = [HEADER, *SITES]
LAYOUTS = {
    "title": [["Goafs of the north mine"], [], *CLEAN],
    "details": [["Mine:", "North"], ["Year", 2024], ["By:", "survey", "", "Page:", 1], *CLEAN],
    "offset": [[], [], *(["", *row[:2], "", *row[2:]] for row in CLEAN)],
    "units": [HEADER, ["单位", "(m)", "m", "-", ""], *SITES],
    "no units": [HEADER, ["", "-", "-", "", "-"], *SITES],
    "groups": [["", "Geometry", "", "Geology", ""], *CLEAN],
    "two rows": [["Site", "Geometry", "", "Rock", "Grade"], ["", "Depth", "Span", "", ""], *SITES],
    "two languages": [HEADER, ["采场", "埋深", "跨度", "岩性", "等级"], *SITES],
    "comments": [["# exported", " north mine", " v2", " logger", " raw", " unchecked"], *CLEAN],
    "empty rows": [HEADER, [], *SITES[:2], [" ", ""], *SITES[2:], [], []],
    "pages": [["Goafs"], HEADER, *SITES[:2], [], ["Goafs"], HEADER, *SITES[2:]],
    "total": [*CLEAN, ["Total", 945.5, 78.5]],
    "statistics": [*CLEAN, [], ["Average", 236.4, 19.6], ["Max", 340, 31], ["合计", 945.5]],
    "subtotal": [HEADER, *SITES[:2], ["小计", 460.5, 32.5], *SITES[2:]],
    "notes": [*CLEAN, ["注：数据来自实测"], ["a estimated from the old survey plans"]],
    "signed": [*CLEAN, [], ["制表：", "测量科", "审核：", "技术科"], ["Rows:", 4]],
    "comment": [HEADER, *SITES[:2], ["# second survey"], *SITES[2:]],
}


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_reads_as_the_clean_table(opened, layout, form):
    table = opened(LAYOUTS[layout], form)
    pd.testing.assert_frame_equal(table.values, opened(CLEAN).values)
    assert table.notes or layout == "offset"


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("gap", [[], [[]]])
@pytest.mark.parametrize(
    "last",
    [
        ["S5"],
        ["", 300],
        ["", "", "", "", 3],
        ["", "", "", "shale"],
        ["S5", "*", "*"],
        ["S5", "not measured because of water"],
        ["S5", "error", "error"],
        ["", ">500"],
        ["Max", 100, 12],
        ["Total", 100, 12, "shale", 3],
    ],
)
def test_a_last_row_with_few_cells_is_a_site(opened, last, gap, form):
    assert len(opened([*CLEAN, *gap, last], form)) == 5


@pytest.mark.parametrize(
    "text",
    [
        "Extraction,Depth,Span\nPartial,10,5\nPartial,20,6\nTotal,15,7\n",
        "Extraction,Depth,Span\nTotal,10,5\nPartial,20,6\nTotal,15,7\n",
        "Rock,Joints,Water\nGood,1,1\nPoor,3,2\nAverage,2,1\n",
        "CH4,Wind,Dust\n0.5,2,3\n0.7,2,4\nMAX,2,4\n",
        "CH4,Wind,Dust\nerror,error,error\n0.5,2,3\n0.7,2,4\n",
        "CH4,Wind,Dust\n0.5,2,3\n0.7,2,4\n-,-,-\n",
        "Site,CH4,Wind\nS1,*,*\nS2,0.5,2\nS3,0.7,3\n",
        "Site,CH4,Wind\nS1,fault,offline\nS2,0.5,2\nS3,0.7,3\n",
        "Site,CH4,Class\nS1,,M\nS2,0.5,H\nS3,0.7,L\n",
        "CH4\n0.5\n0.7\noffline\n",
        "CH4,Wind\n0.5,1\n0.6,2\nERR: 5,ERR: 5\n",
        "CH4,Wind\n0.5,1\n0.6,2\nsensor is out of order,\n",
        "CH4,Wind,Dust\nerr,fault,offline\n0.5,2,3\n0.7,2,4\n",
        "Unit,Depth\nA,1\nB,2\nC,3\n",
        "Rock,Support\nshale,none\ngranite,bolts\nshale,\n",
    ],
)
def test_sites_that_resemble_totals_headers_or_units_are_kept(opened, text):
    table = opened(text)
    assert table.headers == text.partition("\n")[0].split(",")
    assert table.row_numbers.tolist() == [2, 3, 4]


def test_a_site_added_under_the_notes_is_kept(opened):
    table = opened([*CLEAN, ["Note: depths are below the portal"], ["S5"]])
    assert table.row_numbers.tolist() == [2, 3, 4, 5, 7]


def test_an_unlabelled_row_of_sums_is_skipped(opened):
    rows = [[depth, depth / 4] for depth in range(10, 17)]
    assert len(opened([["Depth", "Span"], *rows, [91, 22.75]])) == 7


@pytest.mark.parametrize("form", FORMS)
def test_one_row_and_one_column(opened, form):
    assert opened([["Survey"], HEADER, SITES[0]], form).values.iloc[0].tolist() == SITES[0]
    assert opened([["Survey"], [], ["CH4"], [0.5], [1]], form).values["CH4"].tolist() == [0.5, 1]
    assert opened([["CH4"], ["fault"]], form).values["CH4"].tolist() == ["fault"]


def test_addresses_are_those_in_the_sheet(opened):
    table = opened(LAYOUTS["offset"], "xlsx")
    assert (table.row_number(1), table.address(1, "Span")) == (5, "E5")


@pytest.mark.parametrize("form", FORMS[1:])
def test_merged_headers_and_cells(opened, form):
    rows = [
        ["Level", "Stress (MPa)", "", "Strain", "", "Span"],
        ["", "max", "min", "max", "min", "m"],
        ["upper", 10, 5, 0.2, 0.1, 8],
        ["", 12, 6, 0.3, 0.2, 9],
        ["lower", 14, 7, 0.4, 0.3, ""],
    ]
    table = opened(rows, form, merges=[(0, 0, 1, 0), (0, 1, 0, 2), (0, 3, 0, 4), (2, 0, 3, 0)])
    assert {header: table.unit(header) for header in table.headers} == {
        "Level": None,
        "Stress max": "MPa",
        "Stress min": "MPa",
        "Strain max": None,
        "Strain min": None,
        "Span": "m",
    }
    assert table.values["Level"].tolist() == ["upper", "upper", "lower"]
    assert table.values.iloc[:, -1].isna().sum() == 1


def test_a_column_without_a_header_is_named_by_its_letter(opened):
    assert opened(",x,y\n0,1.5,2\n1,2.5,3\n").headers == ["(column A)", "x", "y"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (SITES, "no header row"),
        ([["Goafs"], *SITES], "no header row"),
        ([[1, 2], [3, 4]], "no header row"),
        ([[1.5, 2, "low"]], "no header row"),
        ([["Depth", "Span", "depth "], [1, 2, 3]], "Columns A and C .* same header"),
        ([HEADER], "no rows"),
        ([HEADER, ["", "m", "m"]], "no rows"),
        ([[""]], "is empty"),
        ([*CLEAN, ["Site", "Span", "Depth", "Rock", "Grade"], *SITES], "Row 6 .* second table"),
        ([*CLEAN, [], ["Hole", "Dip", "Length"], ["H1", 4, 5]], "Row 7 .* second table"),
        ([["Depth (m)", "Span"], ["ft", "m"], [1, 2], [3, 4]], "another unit, ft"),
    ],
)
@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_refusals_name_the_cause(opened, rows, cause, form):
    with pytest.raises(InputError, match=cause):
        opened(rows, form)


def test_symbols_may_differ_by_case_alone(opened):
    table = opened("d,D\n1,2\n")
    assert (table.find("d"), table.find("D")) == ("d", "D")


def test_find_ignores_case_spacing_width_and_unit(opened):
    table = opened("Liqefied ？,Burial depth (m)\nYes,2\n")
    assert table.find("liqefied?") == "Liqefied ？"
    assert table.find("BURIAL_DEPTH") == "Burial depth (m)"
    with pytest.raises(InputError, match=r"nearest .* is 'Liqefied ？'"):
        table.find("Liquefied")


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        (",ft,1,m", [None, "ft", None, "m"]),
        ("unit,fathom,-,chain", [None, "fathom", None, "chain"]),
    ],
)
def test_units_rows_with_unusual_units(opened, units, expected):
    table = opened(f"Site,Depth,Ratio,Span\n{units}\nS1,100,0.5,5\nS2,200,0.7,6\n")
    assert (list(map(table.unit, table.headers)), len(table)) == (expected, 2)


def test_a_row_of_symbols_gives_second_names(opened):
    table = opened("Site,Depth,Ratio,Span\n,X1,X2,X3\nS1,100,0.5,5\nS2,200,0.7,6\n")
    assert (table.find("x2"), len(table)) == ("Ratio", 2)


@pytest.mark.parametrize("first_units", ["", "m/s,ppm\n"])
def test_a_repeated_header_may_not_change_the_units(opened, first_units):
    page = f"Wind,CH4\n{first_units}2,900\n3,800\n"
    assert len(opened(page * 2)) == 4
    with pytest.raises(InputError, match="second table"):
        opened(page + "Wind,CH4\nm/s,%\n2,1.6\n")


@pytest.mark.parametrize("units", ["kW,rpm", "A,Hz", "kN/m,r/min"])
def test_a_row_of_machine_units_is_no_site(opened, units):
    table = opened(f"Load,Speed\n{units}\n55,900\n75,1450\n")
    assert (list(map(table.unit, table.headers)), len(table)) == (units.split(","), 2)


@pytest.mark.parametrize("first", ["A,800-900,30-40,poor", "A,deep,wide,poor"])
def test_a_first_site_of_words_is_no_second_header(opened, first):
    assert len(opened(f"Site,Depth,Span,RMR\n{first}\nB,500,20,50\nC,400,25,60")) == 3
