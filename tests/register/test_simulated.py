import pytest

import minerisk
from minerisk.register.simulated import fill_simulated


@pytest.mark.slow
def test_the_simulated_mine_has_something_for_every_view(register):
    model = minerisk.train(minerisk.simulate_goafs(), preset="goaf", method="lssvm")
    fill_simulated(register, model)
    fill_simulated(register, model)
    assert len(register.surveys()) == 2
    assert register.changes().counts.keys() == {"worse", "better", "new"}
    left_out = register.worklist(only="left-out")
    assert sorted(entry.site for entry in left_out.sites) == ["G-001", "G-002"]
    assert "the survey is simulated" in map(str, left_out.cautions)
    drawn, (west, _, east, _) = register.map(), register.plan().bounds
    assert (len(drawn.site), drawn.levels) == (75, ["1300", "1360", "1420"])
    assert west < min(drawn.x) < max(drawn.x) < east
