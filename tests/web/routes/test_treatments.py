from dataclasses import replace

from minerisk.workflow.simulated import simulate_gas


def test_the_page_gives_the_librarys_plan(client, gas_model):
    site = simulate_gas(1).assign(**{"Gas concentration (%)": 0.9})
    values = {f.name: str(site.iloc[0, 2 + j]) for j, f in enumerate(gas_model.factors)}
    asked = {"values": values, "change": ["Gas concentration", "Dust"]}
    (expected,) = gas_model.treat(site, asked["change"])["treatment"]
    assert expected.startswith("lower")
    assert expected in client.post("/models/1/treatment", json=asked).text
    refused = client.post("/models/1/treatment", json=asked | {"to": "9"})
    assert "no grade '9'" in refused.json()["detail"]


def test_a_model_without_skill_offers_no_treatment(client, register, gas_model):
    grader = replace(gas_model.grader, skill="none")
    stored = register.models.add(replace(gas_model, grader=grader, file_sha256=None))
    page = client.get(f"/models/{stored.id}/site").text
    assert "cannot say what would make a site safer" in page
    assert "treatment.js" not in page
