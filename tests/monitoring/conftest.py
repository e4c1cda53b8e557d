from datetime import datetime, timedelta

import pytest

from minerisk import Register, load_preset, simulate_gas, train
from minerisk.monitoring.control import Control
from minerisk.monitoring.screen import Screen

START = datetime(2026, 3, 2, 6)


class Mine:
    """A log that grows, and the control room that watches it."""

    def __init__(self, folder, until):
        self.log, self.register = folder / "gas.csv", Register(folder / "mine.db", create=True)
        self.control, self._until, self.seconds = Control(self.register), until, 0

    def begin(self, header, *rows, models=(), preset="gas"):
        self.log.write_text(f"{header}\n", encoding="utf-8")
        self.write(*rows)
        self.control.start(str(self.log), models, preset and load_preset(preset))
        self._wait()

    def write(self, *rows, step=1):
        """A list of rows shares one time."""
        with self.log.open("a", encoding="utf-8") as file:
            for row in rows:
                self.seconds += step
                moment = START + timedelta(seconds=self.seconds)
                file.writelines(
                    f"{moment},{own}\n" for own in ([row] if isinstance(row, str) else row)
                )

    def add(self, *rows, step=1):
        self.write(*rows, step=step)
        self._wait()

    def restart(self, *meanwhile):
        self.control.close()
        self.write(*meanwhile)
        self.control = Control(Register(self.register.path))
        self.control.resume()
        self._wait()

    def _wait(self):
        room, newest = self.control.room, (START + timedelta(seconds=self.seconds)).timestamp()
        self._until(
            lambda: room.problem or any(c.time == newest for c in [*room.channels.values()])
        )
        version = room.version
        self._until(lambda: room.problem or room.version > version + 1)

    def screen(self, run="", since=-1):
        return Screen(self.control.room, self.control.journal, str, {}).state(run, since)

    def tiles(self):
        return {own["name"]: (own["state"], own["value"]) for own in self.screen()["sensors"]}

    def alarms(self):
        return [(e.sensor, e.kind, e.over is None) for e in self.control.journal.active()]

    def acknowledge(self):
        ids = [key for alarm in self.screen()["alarms"] for key in alarm["waiting"]]
        self.control.journal.acknowledge(ids, "Li Wei")

    def journal(self):
        self.control.journal.flush()
        return [(own.sensor, own.kind) for own in reversed(self.register.alarms.journal())]


@pytest.fixture(scope="session")
def grading_model():
    return train(simulate_gas(150, 0), preset="gas", seed=3)


@pytest.fixture
def mine(tmp_path, until):
    mine = Mine(tmp_path, until)
    yield mine
    mine.control.close()
