import math

import pytest

from minerisk.tables.parsing.cells import read_number


@pytest.mark.parametrize(
    ("text", "value", "status", "unit"),
    [
        ("57,481.1", 57481.1, "exact", None),
        ("57.481,1", 57481.1, "exact", None),
        ("57\u202f481,1", 57481.1, "exact", None),
        ("1'234.5", 1234.5, "exact", None),
        ("1,234,567", 1234567, "exact", None),
        ("0,125", 0.125, "exact", None),
        ("１２．５", 12.5, "exact", None),
        ("−3.5", -3.5, "exact", None),
        (" +.5 ", 0.5, "exact", None),
        ("1.2E-3", 0.0012, "exact", None),
        ("1.2×10³", 1200, "exact", None),
        ("1.2×10⁻³", 0.0012, "exact", None),
        ("1.2x10^4", 12000, "exact", None),
        ('="012"', 12, "exact", None),
        ("94.4%", 94.4, "exact", "%"),
        ("300米", 300, "exact", "m"),
        ("12 m²", 12, "exact", "m²"),
        ("0.5a", 0.5, "footnoted", None),
        ("12*", 12, "footnoted", None),
        ("< 5", 5, "below", None),
        ("＞5%", 5, "above", "%"),
        ("≥5", 5, "above", None),
        ("5以上", 5, "above", None),
        ("～5", 5, "approximate", None),
        ("约300m", 300, "approximate", "m"),
        ("5±0.2", 5, "approximate", None),
    ],
)
def test_hand_typed_numbers(text, value, status, unit):
    assert read_number(text)[:3] == (status, value, unit)


@pytest.mark.parametrize(
    "text",
    [
        *("10²", "½", "5-10", "5~10", "1/2", "1.2.3", "1,2,3", "12 34", '12"', "5k", "(3.5)"),
        *("inf", "1e999", "0x10", "1_000", "#DIV/0!", "2024-01-05", "TRUE", "9" * 400),
    ],
)
def test_what_is_not_plainly_one_number_is_unreadable(text):
    reading = read_number(text)
    assert reading.status == "unreadable"
    assert math.isnan(reading.value)
