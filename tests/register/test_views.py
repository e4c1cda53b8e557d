import pytest

from minerisk import InputError


def test_the_order_is_grade_then_danger_times_consequence(register, add, grades):
    add({"A": 26, "B": 30, "C": 20, "D": 26}, People=[5, 1, 99, None])
    assert list(grades()) == ["B", "A", "D", "C"]
    register.configure(consequence="people")
    assert list(grades()) == ["D", "A", "B", "C"]  # An unknown one counts as the largest.
    register.configure(consequence="")
    assert list(grades()) == ["B", "A", "D", "C"]
    with pytest.raises(InputError, match="no column 'Cost'"):
        register.configure(consequence="Cost")


def test_a_consequence_may_be_a_word(add, grades):
    add({"A": 30, "B": 30, "C": 30}, 后果=["低", "High", "中"])
    assert list(grades()) == ["B", "C", "A"]


def test_filters_and_pages_keep_the_ranks(register, add, grades):
    add({"N-1": 30, "N-2": 20, "S%1": 18.5, "S-2": 10}, Level=[900, 900, 1000, 1000])
    page = register.worklist(offset=1, limit=2)
    assert ([e.rank for e in page.sites], page.total, page.levels) == ([2, 3], 4, ["900", "1000"])
    assert [(g.grade, g.sites) for g in page.grades] == [("high", 1), ("mid", 2), ("low", 1)]
    found = register.worklist(level="1000", grade="low")
    assert ([(e.site, e.rank) for e in found.sites], found.total) == ([("S-2", 4)], 1)
    assert list(grades(search="n-")) == ["N-1", "N-2"]
    assert list(grades(search="%")) == ["S%1"]
    assert list(grades(grade=" ＬＯＷ ")) == ["S-2"]
    with pytest.raises(InputError, match="flagged"):
        register.worklist(only="bad")
    with pytest.raises(InputError, match="low, mid, high"):
        register.worklist(grade="3")
    with pytest.raises(InputError, match="900, 1000"):
        register.map(level="90")


def test_the_map_keeps_earlier_positions_and_swaps_them(register, add):
    added = add({"A": 30, "B": 10, "C": 10}, X=[4431000, 4431050, 0], Y=[512000, 512100, 0])
    assert "swap X and Y" in str(added.notes[-2])
    add({"A": 10, "B": 30}, "2026-01-01")
    drawn = register.map()
    assert (drawn.site, drawn.x, drawn.unplaced) == (["B", "A"], [4431050, 4431000], 1)
    register.configure(swap_xy=True)
    assert register.map(grade="high").x == [512100] == [register.worklist().sites[0].x]


def test_small_coordinates_are_used_once_they_are_named(register, add):
    add({"A": 30, "B": 10}, X=[1, 2], Y=[3, 4])
    assert register.map().unplaced == 2
    register.configure(x="x", y="y")
    assert register.map().y == [3, 4]


def test_a_missing_value_is_not_called_a_change_in_the_ground(register, add):
    add({"A": 10, "B": 10})
    add({"A": None, "B": 30}, "2026-01-01")
    assert {c.site: c.cause for c in register.changes().sites} == {"A": "missing", "B": "ground"}
