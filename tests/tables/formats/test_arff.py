def test_arff(opened):
    table = opened(
        "% a comment\n@RELATION mine\n@attribute 'burial depth' real\n@attribute note string\n"
        "@attribute class {高,低}\n\n@data\n1.5, 'a, b', 高\n% another\n?,\"it's\",低\n"
    )
    assert table.cells.fillna("").to_dict("list") == {
        "burial depth": ["1.5", ""],
        "note": ["a, b", "it's"],
        "class": ["高", "低"],
    }
    assert table.row_number(1) == 10
