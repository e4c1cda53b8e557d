import os
import shutil
from contextlib import closing
from io import BytesIO

import numpy as np
import pytest

from minerisk.workflow.watching.alarm import Alarm
from minerisk.workflow.watching.lines import MAX_LINE, batches
from minerisk.workflow.watching.tail import LogTail


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_bytes(b"h\n1\n")
    return tmp_path / "log.csv"


@pytest.fixture(params=[False] if os.name == "nt" else [False, True], ids=lambda h: f"held-{h}")
def poll(request, log):
    """The text gained since the last call, with | where a new file begins."""
    with closing(LogTail(log, hold_open=request.param)) as follower:

        def poll():
            return "".join("|" if block is None else block.decode() for block in follower.poll())

        assert poll() == "h\n1\n"
        yield poll


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode())


def test_each_byte_is_read_once(log, poll):
    assert poll() == ""
    append(log, "2\n3")
    assert (poll(), poll()) == ("2\n3", "")


def test_lines_written_just_before_a_rotation_are_not_lost(log, poll):
    append(log, "2\n")
    log.rename(log.with_name("yesterday.csv"))
    append(log, "h\n1\n3\n")
    assert (poll(), poll()) == ("2\n|h\n1\n3\n", "")


def test_a_logger_may_write_on_in_the_renamed_file(log, poll):
    old = log.rename(log.with_name("log.csv.1"))
    append(old, "2\n")
    assert poll() == "2\n"
    log.touch()
    assert poll() == ""
    append(old, "3\n")
    append(log, "h\n4\n")
    assert poll() == "3\n|h\n4\n"


def test_copy_and_truncate(log, poll):
    append(log, "2\n")
    shutil.copy(log, log.with_name("log.csv.1"))
    log.write_bytes(b"h\n3\n4\n5\n")
    assert poll() == "2\n|h\n3\n4\n5\n"


def test_truncation_followed_by_the_same_lines(log, poll):
    log.write_bytes(b"")
    assert poll() == "|"
    append(log, "h\n1\n")
    assert poll() == "h\n1\n"


def test_a_longer_copy_saved_over_the_log_is_not_read_again(log, poll):
    append(log, "".join(f"{n}\n" for n in range(500)))
    poll()
    log.with_name("new").write_bytes(log.read_bytes() + b"last\n")
    log.with_name("new").replace(log)
    assert poll() == "last\n"


def test_several_rotations_between_polls(log, poll):
    for first in (2, 5):
        for reading in range(first, first + 3):
            for number in range(reading, 0, -1):
                if (older := log.with_name(f"log.csv.{number}")).exists():
                    older.rename(log.with_name(f"log.csv.{number + 1}"))
            log.rename(log.with_name("log.csv.1"))
            append(log, f"h\n{reading}\n")
        assert poll() == "".join(f"|h\n{n}\n" for n in range(first, first + 3))


class Dribble(BytesIO):
    """A stream that gives a few bytes at a time."""

    def __init__(self, data, seed):
        super().__init__(data)
        self.rng = np.random.default_rng(seed)

    def read(self, size):
        return super().read(int(self.rng.integers(1, 9)))


def lines_of(stream):
    return [line for batch in batches(stream, None, once=True) for line in batch]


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


@pytest.mark.parametrize("spell", [1, 4])
def test_the_alarm_holds_the_worst_of_the_quiet_spell(spell):
    rng = np.random.default_rng(spell)
    grades, faults = rng.choice(4, 400, p=[0.7, 0.1, 0.1, 0.1]), rng.random(400) < 0.05
    alarm, before = Alarm(4, sounds_at=2, clear_after=spell), False
    for now in range(400):
        recent = slice(max(0, now - spell + 1), now + 1)
        state = alarm.update(int(grades[now]), bool(faults[now]))
        assert state.grade == np.where(faults, 3, grades)[recent].max()
        assert (state.sounding, state.sensor_fault) == (state.grade >= 2, faults[recent].any())
        if state.sounding != before:
            assert state.change == ("raised" if state.sounding else "cleared")
        before = state.sounding
