"""How a table would be read as a survey, found before anything is graded or stored."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from minerisk.messages import InputError, Message
from minerisk.register.storage.settings import Settings
from minerisk.register.surveys import reading
from minerisk.register.surveys.adding import SurveyOptions, taken_columns
from minerisk.tables.table import Table
from minerisk.workflow.model import Model


@dataclass
class SurveyColumns:
    headers: dict[str, list[str]] = field(default_factory=dict)
    """Those taken as "site", "date", "x", "y", "level" and "consequence"."""
    dates: list[str] = field(default_factory=list)
    """The different dates, earliest first."""
    notes: list[Message] = field(default_factory=list)
    refusals: list[tuple[Message, Sequence[int]]] = field(default_factory=list)
    """Each has the positions of the rows that it is about."""

    @contextmanager
    def noting_refusal(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            rows = error.rows if isinstance(error, reading.RefusedRows) else ()
            self.refusals.append((error.message, rows))


def survey_columns(
    table: Table, model: Model, settings: Settings, options: SurveyOptions
) -> SurveyColumns:
    """It goes on after a refusal, so that all of a table's faults can be corrected at once."""
    found, taken, names, dates = SurveyColumns(), list[str](), list[str](), list[str]()
    with found.noting_refusal():
        taken = taken_columns(table, model)
    with found.noting_refusal():
        found.headers["site"] = reading.id_columns(table, options.id, settings.id_columns, taken)
        names = reading.read_ids(table, found.headers["site"])
    with found.noting_refusal():
        time = reading.date_columns(table, options.date, taken)
        found.headers["date"] = time.headers if time else []
        dates = reading.read_dates(table, options.date, taken)
    with found.noting_refusal():
        if names and dates:
            reading.refuse_repeats(table, names, list(map(reading.site_key, names)), dates)
    with found.noting_refusal():
        settings = options.applied_to(settings, table)
    places = reading.place_columns(table, settings, taken, [])
    found.headers |= {role: [header] for role, header in places.items() if header}
    found.dates, found.notes = sorted(set(dates)), reading.read_places(table, settings, taken)[1]
    found.notes += reading.future_date(max(dates, default=None))
    return found
