import pytest

import minerisk
from minerisk import InputError


@pytest.mark.slow
def test_treatments_are_those_of_treat_on_any_page(register, past, survey):
    model = minerisk.train(past, "Risk", grades="low,mid,high", keep="Span", rising=["Span"])
    table = survey({"A": 10, "B": 20, "C": 30})
    register.add(table, model, date="2025-01-01")
    assert register.worklist().sites[0].treatment is None
    with pytest.raises(InputError, match="Width"):
        register.configure(change=["Width"])
    register.configure(change=["Span"])
    expected = model.treat(table, change=["Span"], lang="zh")["treatment"].tolist()
    assert register.worklist(offset=1, limit=1, lang="zh").sites[0].treatment == expected[1]
    assert [entry.treated_grade for entry in register.worklist().sites] == ["mid", "low", None]
    assert [e.treatment for e in register.worklist(lang="zh").sites] == [*expected[:0:-1], None]
    assert register.history("C", "zh").entry.treatment == expected[2]
    assert b"no engineering design" in register.to_bytes(".html")
    register.outcome("B", "high")
    assert register.training_inputs(past)[1]["rising"] == ["Span (m)"]
