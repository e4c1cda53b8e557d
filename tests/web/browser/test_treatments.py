import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
GAS = '[data-factor="Gas concentration"]'


def test_a_plan_holds_when_typed_in_and_the_choices_outlive_a_restart(page, server):
    page.goto("/models/1/site")
    page.click("#typical")
    page.fill(GAS, "1.2")
    page.check('#treatment [value="Dust"]')
    expect(page.locator("#plan")).to_contain_text("a legal limit sets the grade")
    page.uncheck('#treatment [value="Dust"]')
    page.check('#treatment [value="Gas concentration"]')
    with page.expect_response("**/drafts/treatment-1"):
        page.select_option("#goal", "1")
    plan = page.locator("#plan .plan")
    expect(plan).to_contain_text("lower Gas concentration (%) from 1.2 to")
    words = plan.inner_text()

    server.restart()
    page.goto(f"/models/1/site?token={server.token}")
    expect(plan).to_have_text(words)
    page.fill(GAS, re.search(r"to ([\d.]+)", words)[1])
    expect(page.locator("#action-grade")).to_have_text("1")
    expect(page.locator("#plan")).to_contain_text("no treatment is needed")
