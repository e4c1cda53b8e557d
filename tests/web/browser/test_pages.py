"""The app and its reports in real Chromium."""

import re

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

from minerisk.workflow.persistence.load import load

pytestmark = pytest.mark.slow
MARKUP = ["<script>alert(1)</script>", '"><img src=/x onerror=alert(2)>', "$x_1$ {{7*7}}", "=1+1"]
GRADES = ["稳定", "<i>一般</i>", "危险"]


def workbook(path, rows, seed, sheets=1):
    random, book = np.random.default_rng(seed), openpyxl.Workbook()
    book.remove(book.active)
    for number in range(sheets):
        sheet = book.create_sheet(f"采空区{number + 1}")
        sheet.append(["某铁矿采空区调查表"])
        sheet.append(["编号", "跨度（m）", *MARKUP, "顶板", "危险等级"])
        sheet["F2"].data_type = "s"
        for row in range(rows):
            span, *others = random.uniform(5, 60, 5).round(1).tolist()
            grade = GRADES[np.digitize(span + others[0] / 2 + random.normal(0, 4), [38, 58])]
            sheet.append([f"CK-{row}", span, *others, str(random.choice(["完整", "破碎"])), grade])
    book.save(path)
    return path


def download(page, name, path):
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).click()
    started.value.save_as(path)
    return path


def assert_fits_and_holds_no_markup(page):
    assert page.locator("img, main i:text('一般'), main script:not([src])").count() == 0
    for width in (375, 1280):
        page.set_viewport_size({"width": width, "height": 760})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_from_a_chinese_workbook_with_markup_to_downloaded_grades(page, tmp_path):
    page.get_by_role("button", name="简体中文").click()
    expect(page.locator("h1")).to_have_text("模型")
    past = workbook(tmp_path / "历史.xlsx", 90, 0)
    page.locator("#past-sites input").set_input_files(past)
    expect(page.locator(".preview thead th")).to_contain_text(MARKUP)

    page.locator("#target").select_option("危险等级")
    expect(page.locator(".order li")).to_have_count(3)
    page.locator("#start").click()
    expect(page.locator("#train .error")).to_contain_text("勾选确认")
    for grade in reversed(GRADES):
        for _ in GRADES:
            page.get_by_label(f"将 {grade} 向最安全一端移动").click()
    page.locator("#confirmed").check()
    page.locator("#miss_percent").fill("15")
    assert_fits_and_holds_no_markup(page)
    page.locator("#start").click()

    expect(page.locator(".banner")).to_contain_text("明显优于猜测")
    expect(page.locator("main")).to_contain_text(MARKUP[0])
    assert_fits_and_holds_no_markup(page)
    model = load(download(page, "下载模型", tmp_path / "site.model"))
    assert (list(model.grades), model.training.miss_rate) == (GRADES, 0.15)

    page.get_by_role("link", name="单点分级").click()
    page.locator("#typical").click()
    expect(page.locator("#action-grade")).to_be_visible()
    assert_fits_and_holds_no_markup(page)

    page.get_by_role("link", name="批量分级").click()
    page.wait_for_load_state()
    new = workbook(tmp_path / "新增.xlsx", 12, 1, sheets=2)
    page.locator("[type=file]").set_input_files(new)
    expect(page.locator(".refusal")).to_contain_text("请用“工作表”选择")
    page.locator("#sheet").select_option("采空区2")
    page.locator("#start").click()
    expect(page.locator(".sites tbody tr")).to_have_count(12)
    assert_fits_and_holds_no_markup(page)

    expect(page.locator(".record")).to_contain_text(re.compile("--sheet .?采空区2"))

    graded = download(page, "下载分级结果（Excel）", tmp_path / "graded.xlsx")
    header, *rows = openpyxl.load_workbook(graded).worksheets[0].iter_rows()
    assert [(cell.value, cell.data_type) for cell in header[2:6]] == [(t, "s") for t in MARKUP]
    place = [cell.value for cell in header].index("action_grade")
    expected = model.grade(new, sheet="采空区2")["action_grade"].tolist()
    assert [row[place].value for row in rows] == expected


def test_typical_values_are_marked_and_never_stand_in_for_methane(page):
    page.goto("/models/1/site")
    page.locator("#site").get_by_label("Dust (mg").fill("3")
    page.locator("#typical").click()
    marks = page.locator(".filled:visible")
    for _ in range(2):
        expect(page.locator("#assumed")).to_be_visible()
        expect(page.locator("#site").get_by_label("Gas concentration (%)")).to_have_value("")
        expect(page.locator("#action-grade")).to_have_text("4")
        expect(page.locator("#answer")).to_contain_text(re.compile("sensor fault", re.I))
        expect(marks).to_have_count(2)
        page.reload()
    page.get_by_role("slider", name="Temperature").press("Home")
    page.locator("#site").get_by_label("Wind speed (m/s)").fill("2")
    expect(marks).to_have_count(0)
    expect(page.locator("#assumed")).to_be_hidden()


def test_one_sites_grade_follows_its_inputs(page):
    page.goto("/models/1/site")
    page.locator("#typical").click()
    gas, grade = (
        page.locator("#site").get_by_label("Gas concentration (%)"),
        page.locator("#action-grade"),
    )
    gas.fill("0.05")
    expect(grade).to_have_text(re.compile("[01]"))
    page.get_by_role("slider", name="Gas concentration").press("End")
    expect(grade).to_have_text("4")
    expect(page.locator("#answer")).to_contain_text("people withdraw")
    gas.fill("plenty")
    expect(page.locator(".factor", has_text="Gas concentration").locator(".error")).to_contain_text(
        "as a number"
    )
    page.reload()
    expect(gas).to_have_value("plenty")
    page.locator("#clear").click()
    expect(grade).to_have_count(0)


def test_a_downloaded_report_needs_no_script_or_network_and_fits_a4(page, browser, tmp_path):
    page.goto("/models/1")
    report = download(page, "Download its report", tmp_path / "report.html")
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        requests, offline = [], context.new_page()
        offline.on("request", lambda request: requests.append(request.url))
        offline.goto(report.as_uri())
        expect(offline.locator(".banner")).to_be_in_viewport()
        expect(offline.locator(".big").nth(2)).to_be_in_viewport()
        offline.emulate_media(media="print")
        offline.set_viewport_size({"width": 688, "height": 1000})  # A4 less its margins.
        assert offline.evaluate("document.documentElement.scrollWidth") <= 688
    assert requests == [report.as_uri()]


def test_the_marker_stands_on_the_answers_grade_even_beyond_the_past_sites(page):
    page.goto("/models/1/site")
    page.locator("#typical").click()
    gas = page.locator("#site").get_by_label("Gas concentration (%)")
    slider = page.get_by_role("slider", name="Gas concentration")
    for value in ("0.3", "1", "1.5", "9"):
        gas.fill(value)
        expect(slider).to_have_value(value)
        share = slider.evaluate("s => (s.value - s.min) / (s.max - s.min)")
        parts = page.locator(".factor", has_text="Gas concentration").locator(".band span")
        sizes = parts.evaluate_all("all => all.map(part => Number(part.style.flexGrow))")
        under = min(np.searchsorted(np.cumsum(sizes), 1000 * share + 0.01), len(sizes) - 1)
        grade = page.locator("#action-grade").inner_text()
        assert parts.nth(int(under)).get_attribute("data-grade") == grade


def test_on_a_phone_the_pinned_grade_shows_flags_and_covers_no_input(page):
    page.set_viewport_size({"width": 390, "height": 600})
    page.goto("/models/1/site")
    page.locator("#typical").click()
    expect(page.locator(".pinned .callout")).to_be_in_viewport()
    for field in page.locator("[data-factor]").all()[:3]:
        field.focus()
        box = field.bounding_box()
        assert 0 <= box["y"] < page.locator(".pinned").bounding_box()["y"] - box["height"]


def test_a_refusal_is_settled_by_the_button_beside_it(page, past_sites, tmp_path):
    leaking = past_sites.assign(damage=past_sites["risk"].map({"low": 1, "mid": 5, "high": 9}))
    leaking.to_csv(tmp_path / "leak.csv", index=False)
    page.locator("#past-sites input").set_input_files(tmp_path / "leak.csv")
    page.locator("#target").select_option("risk")
    stop = page.locator(".findings li", has_text="decides the grade almost alone")
    expect(stop).to_contain_text("set it to “Do not use”")
    assert "--" not in page.locator("main").inner_text()
    stop.get_by_role("button", name="Do not use: damage").click()
    expect(stop).to_have_count(0)
    expect(page.get_by_label("damage", exact=True)).to_have_value("ignore")


def test_a_model_is_checked_renamed_and_deleted(page):
    page.goto("/models/1/check")
    page.get_by_role("button", name="Check it on some simulated sites").click()
    expect(page.locator(".banner")).to_contain_text("promise")
    assert_fits_and_holds_no_markup(page)
    page.goto("/models/1")
    page.locator("#manage summary").click()
    page.get_by_label("Name").fill(MARKUP[1])
    page.get_by_role("button", name="Rename").click()
    expect(page.locator("h1")).to_have_text(MARKUP[1])
    for address in ("/models", "/tables", "/results", "/presets", "/tables/1"):
        page.goto(address)
        assert_fits_and_holds_no_markup(page)
    page.goto("/models/1")
    page.locator("#manage summary").click()
    page.get_by_role("button", name="Delete").click()
    page.wait_for_url("**/models")
    page.goto("/results/1")
    expect(page.locator("main")).to_contain_text("Its model has been deleted.")


def test_a_signed_out_page_comes_back_after_signing_in(page, server):
    assert "token" not in page.url
    page.goto("/presets")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Token").fill(f" {server.address}/?token={server.token} ")
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("h1")).to_have_text("Presets")
