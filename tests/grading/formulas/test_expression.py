import numpy as np
import pytest

from minerisk.grading.formulas.expression import parse
from minerisk.messages import InputError

NAN = np.nan
VALUES = {"x": [4.0], "σθ": [90.0], "埋深": [300.0], "Roof sag (mm)": [5.0], "Dip [°]": [60.0]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * x^2", 33),
        ("-x**0.5", -2),
        ("埋深 ÷ （σθ − 30）", 5),
        ("[Roof sag (mm)] * cos(`Dip [°]`)", 2.5),
        ("LOG10(25 * x) + ln(exp(x)) + sqrt(x) + abs(-x)", 12),
        ("atan(x / 4) + asin(x / 8)", 75),
        ("min(x, 9, 3) + max(x, 1)", 7),
        ("IF(3 < x <= 4 and not x == 5, 10, 20)", 10),
        ("1 if x < 1 or x != 4 else 2", 2),
        ("(x * 0.1 + 0.2 > 0.6) + (x * 0.1 + 0.2 >= 0.6)", 1),
        ("1 / (x - 4)", NAN),
        ("1 / (1 / (x - 4))", NAN),
        ("ln(-x) ^ 0", NAN),
        ("tan(σθ)", NAN),
        ("埋深 ^ 埋深", NAN),
        ("0 if ln(-x) > 1 else 1", NAN),
        ("ln(-x) if x < 0 else 7", 7),
    ],
)
def test_known_values(text, expected):
    result = parse(text, "y", VALUES)({name: np.array(own) for name, own in VALUES.items()})
    np.testing.assert_allclose(result, [expected])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x.__class__", "may hold only"),
        ("x[0]", "may hold only"),
        ("(lambda: x)()", "may hold only"),
        ("open(x)", "may hold only"),
        ("log(x)", "log10"),
        ("min(*x, x)", "may hold only"),
        ("max(x, key=x)", "may hold only"),
        ("(y := x)", "may hold only"),
        ("x << 9", "may hold only"),
        ("x + 1j", "may hold only"),
        ("0 < (0 < x < 1) < 1", "may hold only"),
        ("__import__('os').getcwd()", "cannot be read"),
        ("x * 'a'", "cannot be read"),
        ("x # + 1", "cannot be read"),
        ("x; x", "cannot be read"),
        ("x\0", "cannot be read"),
        ("", "cannot be read"),
        ("(" * 400 + "x" + ")" * 400, "cannot be read"),
        ("-" * 900 + "x", "nested|cannot be read"),
        ("x + " * 300 + "x", "longer than"),
        ("x * 9^9^9", "power above"),
        ("x * (10^99)^99", "too large"),
        ("x * " + "9" * 400, "too large"),
        ("sqrt(x, x)", "wrong number"),
        ("X + 1", "'X' is not among"),
        ("3", "no factor"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InputError, match=f"(?s)formula of 'y' is refused.*({cause})"):
        parse(text, "y", VALUES)


def test_outcomes():
    assert parse("1 if x > 1 else 3 if x > 0 else 1", "y", "x").outcomes() == {1, 3}
    assert parse("(x > 1) + (x > 2)", "y", "x").outcomes() == {0, 1, 2}
    assert parse("x if x > 1 else 0", "y", "x").outcomes() is None
