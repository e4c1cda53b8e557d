import re
from html import unescape

import pytest

from minerisk.messages import InputError
from minerisk.report.pages import render_report, write_report

MARKUP = ["<script>alert(1)</script>", "$x_1$", "=1+1", '"><img src=x>', "{{7*7}}", "采深"]


def words(page):
    body = re.sub(r"<(style|svg|title)\b.*?</\1>", "", page, flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", body)).split())


def test_it_opens_with_the_verdict_and_ends_with_the_record(trained):
    text = words(render_report(trained()))
    landmarks = [
        "Simulated data",
        "clearly better than guessing",
        "Graded right 78%",
        "Plain guessing gets 60%",
        "Missed hazards 8%",
        "False alarms 36%",
        "A caution.",
        "The verdict.",
        "supports an engineer's judgement and does not replace it",
        "Which factors matter",
        "A wild value.",
        "Correlations",
        "ab" * 32,
        "Seed 7",
        "numpy",
        "minerisk train stopes.xlsx --target State --seed 7",
    ]
    places = [text.index(landmark) for landmark in landmarks]
    assert places == sorted(places)


def test_the_dots_count_out_each_share(trained):
    grids = re.findall(r'<div class="dots".*?</div>', render_report(trained()))
    counts = [(grid.count('class="on"'), grid.count("<i")) for grid in grids]
    assert counts == [(78, 100), (8, 100), (36, 100)]


@pytest.mark.parametrize(
    ("skill", "headline"),
    [("weak", "only a little better"), ("none", "has no skill"), ("unknown", "Too few sites")],
)
def test_a_doubtful_model_is_never_praised(trained, skill, headline):
    text = words(render_report(trained(skill=skill)))
    assert headline in text and "clearly better" not in text


def test_a_model_without_scores_shows_none(trained):
    text = words(render_report(trained().model_copy(update={"scores": None, "accuracy": None})))
    assert "Too few sites" in text and "Graded right" not in text


def test_only_grades_that_are_too_low_are_marked_as_missed(trained):
    assert re.findall(r'class="low">([\d.]+)', render_report(trained())) == list("9521")


def test_a_search_shows_both_papers_terms_and_is_not_called_accuracy(trained):
    text = words(render_report(trained()))
    assert "C = 145.5, gamma = 0.26, sigma = 1.387" in text and "γ for the penalty C" in text
    assert "They are not its accuracy" in text


def test_methods_are_ranked_with_what_is_within_noise(compared):
    text = words(render_report(compared()))
    assert "auto best 81.0% ga-lssvm within noise 78.0% pca-bp 62.0%" in text


def test_users_text_stays_text_and_nothing_is_fetched(trained):
    page = render_report(trained(MARKUP))
    assert all(name in words(page) for name in MARKUP)
    assert not re.search(r"<script|<img|<link|https?:|@import|url\((?!#)", page)


def test_a_wide_table_gives_a_small_report_that_shows_the_strongest_tie(trained):
    page = render_report(trained([f"Factor {number}" for number in range(1, 201)]))
    assert len(page.encode()) < 300_000
    assert "X199 Factor 199" in words(page) and "out of 200" in words(page)


def test_several_results_make_one_file_in_chinese(tmp_path, trained, compared, inspected):
    write_report(tmp_path / "报告.html", [trained(), compared(), inspected()], "zh")
    page = (tmp_path / "报告.html").read_text(encoding="utf-8")
    assert re.findall("<h1>(.*?)</h1>", page) == ["模型报告", "方法比较", "数据表报告"]
    assert page.count("<html") == 1 and "漏判率 8%" in words(page)


def test_an_unknown_language_leaves_the_earlier_file(tmp_path, inspected):
    path = tmp_path / "report.html"
    path.write_bytes(b"earlier")
    with pytest.raises(InputError, match="en, zh"):
        write_report(path, inspected(), "xx", force=True)
    assert path.read_bytes() == b"earlier"


def test_twenty_long_names_are_shown_whole_in_blocks_that_fit_a_phone(trained):
    names = [
        f"{'Span of the roof ' * 3}{number} {'of the north wing ' * 3}." for number in range(20)
    ]
    page = render_report(trained(names))
    assert all(f"X{j + 1} {name}" in words(page) for j, name in enumerate(names))
    assert max(map(int, re.findall(r"--columns:(\d+)", page))) == 10
