"""What the app keeps across a reload, Back, a change of language and a restart."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
SHOWN = """form => [
  ...[...form.querySelectorAll("[data-grade]:is(li)")].map((item) => item.dataset.grade),
  ...[...form.querySelectorAll("select, input:not([type=file], [type=range])")].map(
    (field) => field.type === "checkbox" ? field.checked : field.value),
]"""


def settle(page):
    expect(page.locator("#choices")).not_to_have_attribute("aria-busy", "true")


def open_demo(page, name="Goaf demo"):
    page.get_by_role("button", name=name).click()
    page.wait_for_url("**/tables/*")


def assert_kept(page, server):
    """The form shows what it shows now, after each way of losing it."""

    def back():
        page.goto("/presets")
        page.go_back()

    def other_language():
        with page.expect_navigation():
            page.locator("[data-lang]").click()

    def restart():
        server.restart()
        page.evaluate("sessionStorage.clear()")
        page.reload()

    form = page.locator("#choices, #site")
    before = form.evaluate(SHOWN)
    for lose in (page.reload, back, other_language, restart):
        lose()
        page.wait_for_load_state()
        # A choice that was still on its way is drawn a moment later.
        for _ in range(100):
            if form.evaluate(SHOWN) == before:
                break
            page.wait_for_timeout(100)
        assert form.evaluate(SHOWN) == before, lose


def move_and_confirm(page):
    page.locator("[data-move=down]").first.click()
    page.locator("#confirmed").check()


def select(selector, value):
    return lambda page: page.locator(selector).select_option(value)


def more_options(page):
    page.locator("#more summary").click()
    page.locator("#method").select_option("de-svm")
    page.locator("#protocol").select_option("gas")
    page.locator("#time_ordered").check()
    page.locator("[name=skipped]").last.uncheck()
    page.locator("#seed").fill("42")


def reading(page):
    page.locator("#reading summary").click()
    page.locator("#decimal").select_option("point")
    page.locator("#encoding").select_option("utf-8")


def test_each_kind_of_choice_is_kept_and_disturbs_no_other(page, server):
    open_demo(page)
    form = page.locator("#choices")
    for choose in (
        move_and_confirm,
        select("#use-3", "ignore"),
        select("#direction-1", "free"),
        reading,
        more_options,
        lambda page: page.locator("#miss_percent").fill("7.5"),
    ):
        before = form.evaluate(SHOWN)
        choose(page)
        settle(page)
        assert form.evaluate(SHOWN) != before
        assert_kept(page, server)
    kept = server.register.tables.get(1).choices
    assert (kept["grades"], kept["confirmed"], kept["seed"]) == (list("213"), True, "42")
    expect(page.locator("#confirmed")).to_be_checked()


def test_only_the_user_confirms_an_order(page, server):
    open_demo(page)
    confirmed = page.locator("#confirmed")
    expect(confirmed).not_to_be_checked()
    confirmed.check()
    page.get_by_label("Move 1 towards most dangerous").click()
    page.reload()
    expect(page.locator(".order b")).to_have_text(list("213"))
    expect(confirmed).not_to_be_checked()
    for choose in (
        select("#target", "Risk rank"),
        select("#preset", ""),
        select("#preset", "goaf"),
    ):
        confirmed.check()
        choose(page)
        settle(page)
        expect(confirmed).not_to_be_checked()
    assert_kept(page, server)


def test_a_choice_made_while_the_app_is_down_arrives_when_it_is_back(page, server):
    open_demo(page)
    server.stop()
    page.locator("#miss_percent").fill("5")
    expect(page.locator("#offline")).to_be_visible()
    server.start()
    expect(page.locator("#offline")).to_be_hidden()
    assert_kept(page, server)
    assert server.register.tables.get(1).choices["miss_percent"] == "5"


def test_a_choice_made_before_the_script_has_loaded_is_kept(page, server):
    open_demo(page)
    held = []
    page.route("**/choices.js", lambda route: held.append(route))
    page.reload(wait_until="commit")
    page.locator("#use-3").select_option("ignore")
    page.locator("#miss_percent").fill("5")
    held[0].continue_()
    expect(page.locator("#choices")).to_contain_text("It is set to “Do not use”.")
    kept = server.register.tables.get(1).choices
    assert (list(kept["uses"].values()), kept["miss_percent"]) == (["ignore"], "5")


def test_one_sites_values_are_kept(page, server):
    page.goto("/models/1/site")
    page.locator("#site").get_by_label("Gas concentration (%)").fill("1.6")
    page.locator("#typical").click()
    assert_kept(page, server)
    expect(page.locator("#action-grade")).to_have_text("4")
    expect(page.locator(".filled:visible")).to_have_count(3)


def test_a_reading_option_stays_with_its_file(page, server):
    data = b'Dust,Temperature,Wind speed,Gas concentration (%)\n4,23,2,"1,634"\n'
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": data}
    page.goto("/models/1/grade")
    page.locator("[type=file]").set_input_files(file)
    page.locator(".refusal select").select_option("comma")
    expect(page.locator(".refusal")).to_have_count(0)
    assert_kept(page, server)
    page.locator("#start").click()
    page.wait_for_url("**/results/1")
    page.goto("/models/1/grade")
    page.locator("[type=file]").set_input_files(file)
    expect(page.locator(".refusal select")).to_have_value("")


def test_a_trainings_state_is_true_on_every_page(page, server):
    open_demo(page, "Gas demo")
    page.locator("#confirmed").check()
    page.locator("#more summary").click()
    page.locator("#method").select_option("de-svm")
    page.locator("#start").dblclick()
    job = page.locator(".job")
    expect(job).to_contain_text("Running")
    page.reload()
    page.locator("#cancel").click()
    expect(job).to_contain_text("Cancelled")
    page.locator("#start").click()
    expect(job).to_contain_text("Running")
    server.restart()
    expect(job).to_contain_text("Cut off")

    page.locator("#method").select_option("lssvm")
    page.locator("#start").click()
    expect(job).to_contain_text("Running")
    page.get_by_role("link", name="Results").click()
    page.wait_for_url("**/results")
    page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(False)
    expect(job).to_contain_text("Finished")
    ends = [re.compile(end) for end in ("Graded right", "Cut off", "Cancelled")]
    expect(page.locator(".items > li")).to_contain_text(ends)
    job.get_by_role("link", name="Open the report").click()
    expect(page.locator("h1")).to_have_text("gas-sites")
    expect(job).to_have_count(0)
