import pytest

from minerisk.messages import InputError


def test_a_named_encoding_is_used_and_checked(opened):
    data = "Глубина,x\n1,2\n".encode("koi8-r")
    assert opened(data, options={"encoding": "koi8-r"}).headers[0] == "Глубина"
    with pytest.raises(InputError, match=r"Line 1 .* not utf-8"):
        opened(data, options={"encoding": "utf8"})
    for unknown in ("klingon", "zip"):
        with pytest.raises(InputError, match="no encoding"):
            opened(data, options={"encoding": unknown})


def test_chinese_text_may_first_appear_far_down(opened):
    data = ("x,rock\n" + "1.5,shale\n" * 20_000 + "2,花岗岩\n2,石灰岩\n").encode("gbk")
    assert opened(data).values["rock"].iloc[-1] == "石灰岩"


@pytest.mark.parametrize("rows", [2, 3000])
@pytest.mark.parametrize(
    ("header", "encoding", "code_page"),
    [
        ("Dust (mg/m³)", "cp1252", "UTF-8"),
        ("Temperature (°C)", "cp1252", "cp936"),
        ("埋深", "gb18030", "cp1252"),
        ("Глубина", "cp1251", "cp1251"),
        ("瓦斯濃度", "big5", "cp950"),
    ],
)
def test_a_guessed_encoding_is_named(opened, monkeypatch, header, encoding, code_page, rows):
    monkeypatch.setattr("locale.getencoding", lambda: code_page)
    table = opened([[header, "x"], *([row / 7, row] for row in range(rows))], encoding=encoding)
    assert table.headers[0] == header
    assert f"read as {table.guessed_encoding}" in str(table.layout_notes[0])


@pytest.mark.parametrize("padding", [b"\x1a", bytes(500)])
def test_padding_after_the_last_line_is_dropped(opened, padding):
    assert opened(b"x,y\n1,2\n" + padding).values.to_dict("list") == {"x": [1], "y": [2]}


def test_plain_ascii_is_no_guess(opened):
    assert opened(b"span,depth\n1.5,20\n2.5,30\n").notes == []
