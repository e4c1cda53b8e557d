import pytest

from minerisk import InputError
from minerisk.workflow.feeds.mqtt import Address
from minerisk.workflow.feeds.payloads import LONG_HEADER, Payloads

NOW, ARRIVED = "2027-01-15T08:00:00.000+00:00", 1_800_000_000


@pytest.mark.parametrize(
    ("topic", "payload", "rows"),
    [
        ("mine/CH4", "0.4", [",CH4,0.4,,"]),
        ("mine/face 2/CH4", "0,4", ['face 2,CH4,"0,4",,']),
        ("mine/CH4", "fault", [",CH4,fault,,"]),
        ("mine/CH4", '{"value": 4000, "unit": "ppm", "status": "CAL"}', [",CH4,4000,ppm,CAL"]),
        ("mine/data", '{"sensor": "CH4", "value": 0.4, "ts": 1800000000000}', [",CH4,0.4,,"]),
        (
            "mine/A",
            '{"CH4": 0.4, "CH4 status": "bad", "Temp": null}',
            ["A,CH4,0.4,,bad", "A,Temp,missing,,"],
        ),
        ("mine/A", '[{"time": "2027-01-15T16:00:00+08:00", "CH4": {"value": 1}}]', ["A,CH4,1,,"]),
    ],
)
def test_numbers_and_json_become_a_long_log(topic, payload, rows):
    lines = Payloads("mine/#", None, print).lines(topic, payload.encode(), False, ARRIVED)
    assert [line.text for line in lines] == [LONG_HEADER, *(f"{NOW},{row}" for row in rows)]


def test_csv_lines_need_a_header_which_may_be_retained():
    payloads = Payloads("mine/log", None, print)
    assert payloads.lines("mine/log", b"0.3,20", False, 0) == []
    assert "need a header" in str(payloads.problem)
    assert payloads.lines("mine/log", b"CH4,Temp\n0.3,20", True, 0) == [(1, "CH4,Temp", "whole")]
    assert payloads.lines("mine/log", b"1,20", False, 0) == [(2, "1,20", "whole")]


@pytest.mark.parametrize("payload", [b'{"CH4": ', b"[" * 50_000, b"1" * 200_000], ids=range(3))
def test_an_unreadable_message_is_a_fault(payload):
    payloads = Payloads("#", None, print)
    assert payloads.lines("CH4", payload, False, 0) == []
    assert "cannot be read" in str(payloads.problem)


def test_an_address_never_shows_its_password():
    address = Address.parse("mqtt://li:s3/c#r@t@gateway/mine/#")
    assert (address.user, address.password) == ("li", "s3/c#r@t")
    assert str(address) == "mqtt://gateway:1883/mine/#"
    assert "s3" not in repr(address)
    for wrong in ("mqtt://li:s3cret@gateway", "mqtt://li:s3cret/topic", "mqtt:/li:s3cret@h/a#"):
        with pytest.raises(InputError) as refusal:
            Address.parse(wrong)
        assert "s3cret" not in str(refusal.value)
