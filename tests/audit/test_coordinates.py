import numpy as np
import pandas as pd
import pytest

import minerisk
from minerisk.audit.roles import find_roles
from minerisk.tables.reader import open_table

LOCAL, NATIONAL, SMALL = [120.5, 300, 410], [512_000.5, 512_100, 512_300], [0.2, 1.4, 3]


def found(columns, taken=()):
    coordinates = find_roles(open_table(pd.DataFrame(columns)), taken).coordinates
    return coordinates and (coordinates.x, coordinates.y)


@pytest.mark.parametrize(
    ("x", "y", "values"),
    [
        ("Easting", "Northing", SMALL),
        ("EASTING (m)", "northing_m", LOCAL),
        ("Collar East", "Collar North", LOCAL),
        ("东坐标", "北坐标", SMALL),
        ("横坐标(m)", "纵坐标(m)", LOCAL),
        ("X坐标", "Y坐标", SMALL),
        ("坐标X/m", "坐标Y/m", LOCAL),
        ("X coordinate", "CoordY", SMALL),
        ("Y (east)", "X (north)", LOCAL),
        ("Longitude", "Latitude", SMALL),
        ("lon", "lat", SMALL),
        ("X", "Y", LOCAL),
        ("x (m)", "y (m)", NATIONAL),
        ("E", "N", NATIONAL),
    ],
)
def test_coordinates_are_found(x, y, values):
    assert found({y: values, "Span": SMALL, x: values}) == (x, y)


@pytest.mark.parametrize(
    "columns",
    [
        {"X": SMALL, "Y": SMALL},
        {"X": LOCAL, "Y": [1, 2, 3]},
        {"X1": NATIONAL, "X2": NATIONAL, "Y": NATIONAL},
        {"X": LOCAL, "Y": LOCAL, "A": SMALL, "B": SMALL, "C": SMALL},
        {"X (mm)": LOCAL, "Y (mm)": LOCAL},
        {"Stress X": LOCAL, "Stress Y": LOCAL},
        {"East wall span": LOCAL, "North wall span": LOCAL},
        {"E": LOCAL, "N": LOCAL},
        {"Easting": NATIONAL},
    ],
)
def test_factors_are_not_taken_for_coordinates(columns):
    assert found(columns) is None


def test_a_target_named_y_is_no_coordinate():
    assert found({"X": LOCAL, "Y": LOCAL}, taken=["Y"]) is None


def test_coordinates_are_no_inputs_unless_they_are_kept(past_sites):
    east, north, height = np.random.default_rng(0).uniform(100, 900, (3, len(past_sites)))
    table = past_sites.assign(X=east, Y=north, Z=height)
    uses = minerisk.inspect(table, target="risk", keep=["Z"]).columns
    assert [use.role for use in uses[-3:]] == ["coordinate", "coordinate", "input"]


def test_a_factor_called_n_does_not_hide_the_northing():
    columns = {"N'": SMALL, "E": SMALL, "Easting": NATIONAL, "Northing": NATIONAL}
    assert found(columns) == ("Easting", "Northing")
