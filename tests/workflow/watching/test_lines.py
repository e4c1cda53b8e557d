from io import BytesIO

import numpy as np
import pytest

from minerisk.workflow.watching.lines import MAX_LINE, _Splitter, batches


class Dribble(BytesIO):
    """A stream that gives a few bytes at a time."""

    def __init__(self, data, seed):
        super().__init__(data)
        self.rng = np.random.default_rng(seed)

    def read(self, size):
        return super().read(int(self.rng.integers(1, 9)))


def lines_of(stream):
    return [line for batch in batches(stream, None, True, print) for line in batch.lines]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_whole_however_the_bytes_arrive(encoding, end):
    written = ["时间,粉尘浓度,温度,风速,瓦斯浓度", "1,甲", "", "2,乙", "3,丙"]
    for seed in range(8):
        lines = lines_of(Dribble(end.join(written).encode(encoding), seed))
        assert [(line.number, line.text) for line in lines] == list(enumerate(written, 1))
        assert [line.ending for line in lines] == ["whole"] * 4 + ["last"]


def test_damage_spoils_only_its_own_line():
    lines = lines_of(BytesIO(b"a,b\n\0\0\x001,2\n\xff\xfe,3\n" + b"9" * 5 * MAX_LINE + b"\n4,5\n"))
    assert [line.ending for line in lines] == ["whole"] * 3 + ["cut", "whole"]
    assert [lines[place].text for place in (0, 1, 4)] == ["a,b", "1,2", "4,5"]


def test_a_rotated_log_may_come_back_as_excels_utf_8():
    splitter = _Splitter("gbk", "log")
    lines = splitter.feed("瓦斯\n".encode("gbk")) + splitter.finish("cut")
    lines += splitter.feed("瓦斯\n".encode("utf-8-sig"))
    assert [line.text for line in lines] == ["瓦斯"] * 2
