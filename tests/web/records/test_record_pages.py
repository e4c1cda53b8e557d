"""The register's pages in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from minerisk.register.simulated import simulate_mine
from minerisk.tables.table import Upload

pytestmark = pytest.mark.slow
SPANS = {"A": 10, "B": 20, "C": 30, "D": 11}


def drop(page, part, name, data):
    page.set_input_files(f"{part} input", {"name": name, "mimeType": "text/plain", "buffer": data})


def returns(page, server):
    """Comes back to the page in each way, pausing after each."""
    page.reload()
    yield
    page.goto("/presets")
    page.go_back()
    yield
    server.restart()
    page.reload()
    yield


def shown(page):
    """The map's west, east, south and north edges, then its frame in the browser's window."""
    page.wait_for_selector("#map[data-shown]")
    *edges, left, top, width, height = json.loads(page.get_attribute("#map", "data-shown"))
    box = page.locator("#map").bounding_box()
    return edges, (box["x"] + left, box["y"] + top, width, height)


def assert_true_scale(page):
    (west, east, south, north), (_, _, width, height) = shown(page)
    assert (east - west) / width == pytest.approx((north - south) / height, rel=0.005)


def move_map(page, action):
    before = page.get_attribute("#map", "data-shown")
    action()
    expect(page.locator("#map")).not_to_have_attribute("data-shown", before)
    assert_true_scale(page)


def test_a_surveys_choices_are_kept_and_the_next_survey_shows_what_got_worse(page, server, survey):
    page.goto("/")
    drop(page, "#add-survey", "first.csv", survey(SPANS, None, Men=[1, 2, 3, 4]))
    expect(page.locator(".refusal")).to_contain_text("survey's date")
    page.fill("#day", "2025-03-04")
    expect(page.locator(".refusal")).to_have_count(0)
    page.select_option("#consequence", "Men")
    for _ in returns(page, server):
        expect(page.locator("#day")).to_have_value("2025-03-04")
        expect(page.locator("#consequence")).to_have_value("Men")
    page.click("#add")
    page.click("text=Open the worklist")
    expect(page.locator("a.site")).to_have_text(["C", "B", "D", "A"])
    server.restart()
    page.click("text=Add a survey")
    drop(page, "#add-survey", "second.csv", survey(SPANS | {"A": 31}, "2026-03-04"))
    page.click("#add")
    page.click("text=See what changed")
    expect(page.locator(".records tbody tr")).to_contain_text(["Span (m): 10 m → 31 m"])


def test_filters_drafts_and_decisions_are_kept(page, server, register, survey):
    register.add(Upload("first.csv", survey(SPANS)), 1)
    page.goto("/")
    page.check("#changeable [name^=Span]")
    page.click("#changeable button")
    expect(page.locator("#listed")).to_contain_text("lower Span")
    page.select_option("[name=level]", "L2")
    expect(page.locator("a.site")).to_have_text(["B", "D"])
    for _ in returns(page, server):
        expect(page.locator("[name=level]")).to_have_value("L2")
        expect(page.locator("#changeable [name^=Span]")).to_be_checked()
        expect(page.locator("a.site")).to_have_text(["B", "D"])
    page.click("a.site:text-is('D')")
    page.fill("#decide [name=note]", "New cracks")
    page.fill("#decide [name=by]", "QA")
    page.select_option("#decide [name=grade]", "high")
    page.select_option("#outcome [name=grade]", "mid")
    for _ in returns(page, server):
        expect(page.locator("#decide [name=note]")).to_have_value("New cracks")
        expect(page.locator("#decide [name=grade]")).to_have_value("high")
        expect(page.locator("#outcome [name=grade]")).to_have_value("mid")
    page.dblclick("#decide button")
    expect(page.locator("#standing")).to_contain_text("Set by QA: New cracks")
    page.click("#outcome button")
    expect(page.locator("#outcomes .items")).to_contain_text("Missed hazard")
    for _ in returns(page, server):
        expect(page.locator("#decisions li")).to_have_count(1)
        expect(page.locator("#decide [name=note]")).to_have_value("")
    page.set_viewport_size({"width": 390, "height": 800})
    for lang in ("zh", "en"):
        page.click(f"[data-lang={lang}]")
        page.wait_for_selector(f"html[lang^={lang}]")
        for address in ("/site?id=D", "/map", "/changes", "/surveys", "/outcomes", "/adopt/1", "/"):
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, address


def test_the_map_keeps_its_scale_view_plan_and_axes(page, server, register, survey):
    register.add(Upload("first.csv", survey(SPANS)), 1)
    page.goto("/map")
    assert_true_scale(page)
    move_map(page, lambda: page.set_viewport_size({"width": 900, "height": 900}))
    page.hover("#map")
    move_map(page, lambda: page.mouse.wheel(0, 200))
    zoomed, _ = shown(page)
    for _ in returns(page, server):
        assert shown(page)[0] == pytest.approx(zoomed, abs=1)
    (west, east, south, north), (left, top, width, height) = shown(page)
    x, y = (500_200 - west) / (east - west), (north - 4_000_040) / (north - south)
    page.mouse.click(left + x * width, top + y * height)
    expect(page.locator("h1")).to_have_text("C")
    page.go_back()
    assert shown(page)[0] == pytest.approx(zoomed, abs=1)
    with page.expect_download() as image:
        page.click("#image")
    assert image.value.path().read_bytes().startswith(b"\x89PNG")
    drop(page, "#plan", "plan.dxf", b"no drawing")
    expect(page.locator("#plan .error")).to_contain_text("plan.dxf")
    drop(page, "#plan", "plan.dxf", simulate_mine(3).plan.data)
    expect(page.locator("#sites")).to_contain_text("outside the plan")
    page.click("#swap")
    expect(page.locator("#axes")).to_contain_text("X points north")
    for _ in returns(page, server):
        west, east, *_ = shown(page)[0]
        assert west < 4_000_000 < east
        expect(page.locator("#plan")).to_contain_text("plan.dxf")
