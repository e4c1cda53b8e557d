"""The app and its reports in real Chromium."""

import re
import shutil
from urllib.parse import urlsplit

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

from minerisk.workflow.persistence.load import load

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
MARKUP = ["<script>alert(1)</script>", '"><img src=/x onerror=alert(2)>', "$x_1$ {{7*7}}", "=1+1"]
GRADES = ["稳定", "<i>一般</i>", "危险"]
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture(scope="module")
def address(serving, gas_model, gas_files):
    with serving("--model", gas_files / "gas.model") as address:
        yield address


@pytest.fixture
def page(browser, address):
    """A page that fails the test on a script error, a dialog or a request to anywhere else."""
    faults, requests = [], []
    with browser.new_context(base_url=address) as context:
        context.set_default_timeout(120_000)
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        # The browser logs what the page's policy stopped from loading.
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []
    assert {urlsplit(url).netloc for url in requests} == {urlsplit(address).netloc}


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
    page.goto("/")
    page.get_by_role("button", name="简体中文").click()
    expect(page.locator("h1")).to_contain_text("灾害等级")
    past = workbook(tmp_path / "历史.xlsx", 90, 0)
    page.locator("#past-sites input").set_input_files(past)
    expect(page.locator(".preview thead th")).to_contain_text(MARKUP)

    page.locator("#target").select_option("危险等级")
    expect(page.locator(".order li")).to_have_count(3)
    page.locator("#start").click()
    expect(page.locator("#grades .error")).to_contain_text("勾选确认")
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
    expect(page.get_by_role("alert")).to_contain_text("采空区2")
    page.locator("summary").click()
    page.locator("#sheet").fill("采空区2")
    page.locator("#sheet").press("Tab")
    expect(page.locator(".sites tbody tr")).to_have_count(12)
    assert_fits_and_holds_no_markup(page)

    graded = download(page, "下载分级结果（Excel）", tmp_path / "graded.xlsx")
    header, *rows = openpyxl.load_workbook(graded).worksheets[0].iter_rows()
    assert [(cell.value, cell.data_type) for cell in header[2:6]] == [(t, "s") for t in MARKUP]
    place = [cell.value for cell in header].index("action_grade")
    expected = model.grade(new, sheet="采空区2")["action_grade"].tolist()
    assert [row[place].value for row in rows] == expected


def test_training_can_be_cancelled_and_keeps_what_was_entered(page):
    page.goto("/")
    page.get_by_role("button", name="Goaf demo").click()
    page.wait_for_url("**/tables/*")
    page.locator("#confirmed").check()
    expect(page.locator("#train")).to_have_attribute("aria-busy", "false")
    page.get_by_text("More options").click()
    page.locator("#method").select_option("de-svm")
    page.locator("#seed").fill("42")
    page.locator("#start").click()
    expect(page.locator("progress")).to_be_visible()
    page.reload()
    page.locator("#cancel").click()
    expect(page.get_by_role("status")).to_have_text("Training was cancelled.")
    expect(page.locator("#start")).to_be_enabled()
    expect(page.locator("#seed")).to_have_value("42")
    expect(page.locator("#method")).to_have_value("de-svm")


def test_only_the_user_confirms_an_order(page):
    page.goto("/")
    page.get_by_role("button", name="Goaf demo").click()
    confirmed, order = page.locator("#confirmed"), page.locator(".order b")

    def settle():
        expect(page.locator("#train")).to_have_attribute("aria-busy", "false")

    expect(confirmed).not_to_be_checked()
    confirmed.check()
    settle()
    page.get_by_label("Move 1 towards most dangerous").click()
    settle()
    page.reload()
    expect(order).to_have_text(list("213"))
    expect(confirmed).not_to_be_checked()

    page.locator("#target").select_option("Risk rank")
    settle()
    for preset in ("", "goaf"):
        confirmed.check()
        settle()
        page.locator("#preset").select_option(preset)
        settle()
        expect(confirmed).not_to_be_checked()


def test_typical_values_are_marked_and_never_stand_in_for_methane(page):
    page.goto("/models/served/site")
    page.get_by_label("Dust (mg").fill("3")
    page.locator("#typical").click()
    marks = page.locator(".filled:visible")
    for _ in range(2):
        expect(page.locator("#assumed")).to_be_visible()
        expect(page.get_by_label("Gas concentration (%)")).to_have_value("")
        expect(page.locator("#action-grade")).to_have_text("4")
        expect(page.locator("#answer")).to_contain_text(re.compile("sensor fault", re.I))
        expect(marks).to_have_count(2)
        page.reload()
    page.get_by_role("slider", name="Temperature").press("Home")
    page.get_by_label("Wind speed (m/s)").fill("2")
    expect(marks).to_have_count(0)
    expect(page.locator("#assumed")).to_be_hidden()


def test_one_sites_grade_follows_its_inputs(page):
    page.goto("/models/served/site")
    page.locator("#typical").click()
    gas, grade = page.get_by_label("Gas concentration (%)"), page.locator("#action-grade")
    gas.fill("0.05")
    expect(grade).to_have_text(re.compile("[01]"))
    page.get_by_role("slider", name="Gas concentration").press("End")
    expect(grade).to_have_text("4")
    expect(page.locator("#answer")).to_contain_text("people withdraw")
    gas.fill("plenty")
    expect(page.locator(".factor", has=gas).locator(".error")).to_contain_text("as a number")
    page.reload()
    expect(gas).to_have_value("plenty")
    page.locator("#clear").click()
    expect(grade).to_have_count(0)


def test_a_downloaded_report_needs_no_script_or_network_and_fits_a4(page, browser, tmp_path):
    page.goto("/models/served")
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
