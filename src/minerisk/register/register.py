"""The register's public class."""

import datetime
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
from platformdirs import user_data_path

from minerisk.messages import InputError, Progress
from minerisk.register import decisions, outcomes, retraining, views
from minerisk.register.entries import (
    Added,
    Adoption,
    Changes,
    Decision,
    History,
    Map,
    OutcomeCheck,
    Plan,
    Survey,
    Worklist,
)
from minerisk.register.export import files, maps, page, sheets
from minerisk.register.storage.alarms import Alarms
from minerisk.register.storage.database import Database, insert, now, to_json
from minerisk.register.storage.documents import AppState, Presets, Results, Tables
from minerisk.register.storage.models import Models, ModelSource, StoredModel
from minerisk.register.storage.settings import Settings, read_settings
from minerisk.register.surveys import adding, adoption, reading
from minerisk.register.surveys.reading import Day
from minerisk.register.treatments import add_treatments, check_change
from minerisk.register.wording import filter_words
from minerisk.tables.reader import load_upload, open_table
from minerisk.tables.table import ReadOptions, Source, Upload
from minerisk.utils.files import atomic_write, check_output, make_folder
from minerisk.utils.own_output import is_own_output
from minerisk.workflow.checking import target_column
from minerisk.workflow.inputs.target import read_target
from minerisk.workflow.treatment.plans import ESTIMATE


class Register:
    """A mine's sites, surveys, decisions and outcomes, in one SQLite file.

    Each call is one transaction, and may come from any thread or program. The file is open only
    during a call, so there is nothing to close.

    Parameters
    ----------
    path : path
        The register's file. Adding a survey creates it.
    create : bool, default=False
        Whether to create it at once, so that it can be read while it is still empty.

    Attributes
    ----------
    models, tables, presets, results, alarms
        What the register keeps beside its surveys.

    Examples
    --------
    >>> register = minerisk.Register("north.db")
    >>> added = register.add("minerisk-demo/survey-2025.csv", "minerisk-demo/goaf.model")
    >>> register.worklist(limit=1).sites[0].action_grade
    '3'
    """

    def __init__(self, path: str | PathLike[str], create: bool = False) -> None:
        self._database = database = Database(path)
        self.path = database.path
        self.models, self.tables, self.alarms = Models(database), Tables(database), Alarms(database)
        self.presets, self.results = Presets(database), Results(database)
        self.app_state = AppState(database)
        if create or database.exists:
            with database.reading() if database.exists else database.writing():
                pass  # Refuses another kind of file now, before any work is done.

    @classmethod
    def default(cls) -> Self:
        """The register in the user's data folder, which is created if need be."""
        folder = user_data_path("minerisk", appauthor=False)
        make_folder(folder, 0o700)
        return cls(folder / "register.db", create=True)

    def __repr__(self) -> str:
        return f"<minerisk register: {self.path}>"

    def add(
        self,
        source: Source,
        model: ModelSource | None = None,
        *,
        id: str | Sequence[str] | None = None,
        date: Day | None = None,
        level: str | None = None,
        consequence: str | None = None,
        x: str | None = None,
        y: str | None = None,
        similar_ids: str | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> Added:
        """Grade a survey and store it. A row that differs for a stored date corrects that date.

        Parameters
        ----------
        source : path or DataFrame
            A row for each site, or for each site and date.
        model : Model, path or str, optional
            A model, its file, or its name in the register. By default, the one in use.
        id : str or list of str, optional
            The column or columns that name a site. By default, those of earlier surveys, or
            else one that plainly does.
        date : str or date, optional
            The date of all rows, or a column of dates. By default, a plain date column.
        level, consequence, x, y : str, optional
            As in `configure`.
        similar_ids : {"same", "different"}, optional
            Whether an ID such as 12 is the known site 0012 that the survey lacks.
        sheet, encoding, decimal : str, optional
            As in `read_table`.

        Returns
        -------
        Added
            How many rows were ``added``, ``corrected``, ``regraded`` and ``unchanged``.
        """
        table = open_table(source, ReadOptions(sheet, encoding, decimal))
        named = model is not None
        options = adding.SurveyOptions(id, date, level, consequence, similar_ids, named, x, y)
        return adding.add_survey(self._database, table, self.models.open(model), options)

    def surveys(self) -> list[Survey]:
        """Every survey, earliest first."""
        with self._database.reading() as db:
            return views.surveys(db)

    def withdraw(self, survey: int) -> None:
        """Stop counting the survey with this ID. Its records stay in each site's history."""
        with self._database.writing(create=False) as db:
            adding.withdraw_survey(db, survey)

    def worklist(
        self,
        *,
        search: str | None = None,
        grade: str | None = None,
        level: str | None = None,
        only: str | None = None,
        offset: int = 0,
        limit: int | None = None,
        treatments: bool = True,
        lang: str = "en",
    ) -> Worklist:
        """The sites, worst action grade first, and then by danger times consequence.

        Parameters
        ----------
        search : str, optional
            Part of a site's ID, or of a decision's name or note.
        grade, level : str, optional
            Only the sites with this action grade, or on this level.
        only : str, optional
            "flagged", "open", "undecided", "overdue", "overridden", "left-out", "worse",
            "better" or "new".
        offset, limit : int, optional
            How many sites to skip, and the most to give.
        treatments : bool, default=True
            Whether to find treatments, which takes about a second for a thousand sites.
        lang : {"en", "zh"}, default="en"
            The language of reasons, flags and treatments.

        Returns
        -------
        Worklist
            Its ``sites`` are the page, and its ``total`` counts all that pass the filter.
        """
        with self._database.reading() as db:
            chosen = views.Filter(search, grade, level, only, offset, limit)
            listed = views.worklist(db, chosen, lang)
        self._treat(listed, None if treatments else 0, lang)
        return listed

    def _treat(self, listed: Worklist, count: int | None, lang: str) -> None:
        add_treatments(self._database, listed.sites[:count], lang)
        listed.cautions += [ESTIMATE] * any(entry.treatment for entry in listed.sites)

    def changes(
        self,
        *,
        search: str | None = None,
        level: str | None = None,
        only: str | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> Changes:
        """The sites that are new, or whose last survey has another grade than the one before.

        The options are those of `worklist`. Each change's ``cause`` is the "ground", the "model"
        or "both", and its ``factors`` are those that moved.
        """
        with self._database.reading() as db:
            return views.changes(db, views.Filter(search, None, level, only, offset, limit))

    def history(self, site: str, lang: str = "en") -> History:
        """A site's place on the worklist, its surveys, its decisions and its outcomes."""
        with self._database.reading() as db:
            history = views.history(db, site, lang)
        add_treatments(self._database, [*filter(None, [history.entry])], lang)
        return history

    def map(
        self,
        *,
        search: str | None = None,
        grade: str | None = None,
        level: str | None = None,
        only: str | None = None,
    ) -> Map:
        """The sites' positions and grades, filtered as in `worklist`."""
        with self._database.reading() as db:
            return views.site_map(db, views.Filter(search, grade, level, only))

    def decide(
        self,
        site: str,
        by: str,
        note: str,
        *,
        grade: str | int | None = None,
        due: Day | None = None,
        done: bool = False,
    ) -> Decision:
        """Add a decision about a site. None is ever changed or removed.

        Parameters
        ----------
        site, by, note : str
            The site's ID, who decided, and what and why.
        grade : str, optional
            A grade that overrides the model's until a survey is worse. It cannot be below a legal
            limit. The model's own grade ends an earlier override.
        due : str or date, optional
            When the work is due.
        done : bool, default=False
            Whether this closes the site's open decision.

        Returns
        -------
        Decision
        """
        with self._database.writing(create=False) as db:
            return decisions.add_decision(db, site, by, note, grade, due, done)

    def outcome(
        self, site: str, grade: str | int, *, date: Day | None = None, by: str = "", note: str = ""
    ) -> None:
        """Record the grade that a site turned out to have on a date, which is today by default."""
        day = reading.read_day(date or datetime.date.today())
        with self._database.writing(create=False) as db:
            outcomes.add_outcomes(db, [(site, day, grade)], by, note)

    def add_outcomes(
        self,
        source: Source,
        target: str | None = None,
        *,
        id: str | Sequence[str] | None = None,
        date: Day | None = None,
        by: str = "",
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> int:
        """Record a table of outcomes, and count the new ones. Rows with no grade are passed over.

        ``target`` is the column of grades; by default the one that the model in use learned from.
        The other options are those of `add`.
        """
        table, model = open_table(source, ReadOptions(sheet, encoding, decimal)), self.models.open()
        column = target_column(model, table, target)
        known = read_target(table, column, model.grades, model.preset)
        if not sum(known.counts.values()):
            raise InputError("{table} has no row with a known grade.", table=table.name)
        table = table.take(known.rows)
        names = reading.read_ids(
            table, reading.id_columns(table, id, self.settings.id_columns, [column])
        )
        dates = reading.read_dates(table, date, [column])
        reading.refuse_repeats(table, names, [*map(reading.site_key, names)], dates)
        grades = [model.grades[position] for position in known.y]
        with self._database.writing(create=False) as db:
            return outcomes.add_outcomes(db, zip(names, dates, grades, strict=True), by, "")

    def check(self, model: int | str | None = None) -> OutcomeCheck:
        """Score the grades that were given against the outcomes recorded since, as `check` does.

        ``model`` is a name in the register; by default the last one whose grades have outcomes.
        """
        model_id = None if model is None else self.models.get(model).id
        with self._database.reading() as db:
            return outcomes.check_outcomes(db, model_id)

    def training_inputs(
        self, past: Source | None = None, model: int | str | None = None
    ) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The table and the options that `retrain` gives to `train`."""
        table_id, chosen = self.models.get(model).table_id, dict[str, Any]()
        if past is None and table_id is None:
            raise InputError("Name the table of past sites that the model learned from.")
        if table_id is not None:
            chosen = self.tables.get(table_id).choices
        how = ReadOptions(*(chosen.get(name) or None for name in ("sheet", "encoding", "decimal")))
        table = (
            open_table(self.tables.open(table_id or 0), how) if past is None else open_table(past)
        )
        opened = self.models.open(model)
        with self._database.reading() as db:
            frame = retraining.training_table(db, opened, table, self.path.name)
        return frame, retraining.training_options(opened)

    def retrain(
        self,
        past: Source | None = None,
        model: int | str | None = None,
        *,
        name: str | None = None,
        progress: Progress | None = None,
    ) -> StoredModel:
        """Train again on a model's past sites and the outcomes. No grade changes until `adopt`.

        Parameters
        ----------
        past : path or DataFrame, optional
            The table that the model learned from, unless the register holds it.
        model : str, optional
            A name in the register. By default, the model in use.
        name : str, optional
            What to call the new model.
        progress : callable, optional
            As in `train`.

        Returns
        -------
        StoredModel
            Its name and figures. ``register.models.open(name)`` gives the model itself.
        """
        from minerisk.workflow.training import train

        frame, options = self.training_inputs(past, model)
        earlier = self.models.get(model)
        trained = train(frame, progress=progress, **options)
        return self.models.add(trained, name or earlier.name, earlier.table_id)

    def preview(self, model: ModelSource) -> Adoption:
        """What would change if this model graded each site's last survey. Nothing is stored."""
        return adoption.preview_model(self._database, self.models.open(model))

    def adopt(self, model: ModelSource) -> Adoption:
        """Grade each site's last survey with this model, and use it from now on."""
        return adoption.adopt_model(self._database, self.models.open(model))

    @property
    def settings(self) -> Settings:
        with self._database.reading() as db:
            return read_settings(db)

    def configure(
        self,
        *,
        mine: str | None = None,
        level: str | None = None,
        consequence: str | None = None,
        x: str | None = None,
        y: str | None = None,
        swap_xy: bool | None = None,
        change: Sequence[str] | None = None,
    ) -> Settings:
        """Change the mine's settings, for past surveys too. Those not given stay as they are.

        Parameters
        ----------
        mine : str, optional
            The mine's name.
        level, consequence : str, optional
            The column that gives a site's level, or how much its failure would cost; "" for none.
        x, y : str, optional
            The columns of coordinates, if they are not found by themselves.
        swap_xy : bool, optional
            Whether the surveys' X points north.
        change : list of str, optional
            The factors that a treatment may change, as in `Model.treat`; [] for the preset's.

        Returns
        -------
        Settings
        """
        reading.check_coordinates(x, y)
        if change is not None:
            change = [*filter(None, [change] if isinstance(change, str) else change)]
        if change:
            check_change(self._database, change)
        with self._database.writing(create=False) as db:
            adding.refuse_unknown_columns(db, [*filter(None, (level, consequence, x, y))])
            columns = {"level_column": level, "consequence_column": consequence}
            settings = read_settings(db).given(mine=mine, swap_xy=swap_xy, x_column=x, y_column=y)
            adding.apply_settings(db, settings.given(**columns, change=change))
            return read_settings(db)

    def set_plan(self, source: str | PathLike[str] | Upload | None) -> Plan | None:
        """Keep a DXF drawing to show under the sites, in place of any other. None removes it."""
        from minerisk.register.plan import read_plan

        file = source if isinstance(source, Upload | None) else load_upload(source)
        plan = read_plan(file) if file else None
        with self._database.writing(create=False) as db:
            db.execute("DELETE FROM plan")
            if file and plan:
                drawn = {"bounds": to_json(plan.bounds), "drawing": plan.model_dump_json()}
                insert(db, "plan", name=plan.name, added=now(), **drawn, data=file.data)
        return plan

    def plan(self) -> Plan | None:
        """The plan's lines and labels, simplified for drawing."""
        with self._database.reading() as db:
            row = db.execute("SELECT drawing FROM plan").fetchone()
        return Plan.model_validate_json(row["drawing"]) if row else None

    def export(
        self,
        path: str | PathLike[str],
        what: str = "worklist",
        *,
        search: str | None = None,
        grade: str | None = None,
        level: str | None = None,
        only: str | None = None,
        lang: str = "en",
        force: bool = False,
    ) -> None:
        """Write the worklist, the changes or the whole register to a file.

        Parameters
        ----------
        path : path
            Its name ends in .xlsx; for the changes also .csv; and for the worklist also .html (one
            page to print), .geojson or .dxf.
        what : {"worklist", "changes", "all"}, default="worklist"
            "all" is a workbook with every survey, grade, decision, outcome and alarm.
        search, grade, level, only, lang : str, optional
            As in `worklist`.
        force : bool, default=False
            Whether to replace a file that is not an unchanged export of the same kind.
        """
        suffix = files.check_kind(what, path)
        check_output(path, lambda old: is_own_output(old, what), force, [self.path])
        content = self.to_bytes(
            suffix, what, search=search, grade=grade, level=level, only=only, lang=lang
        )
        with atomic_write(path, kind=what) as file:
            file.write(content)

    def to_bytes(
        self,
        suffix: str,
        what: str = "worklist",
        *,
        search: str | None = None,
        grade: str | None = None,
        level: str | None = None,
        only: str | None = None,
        lang: str = "en",
    ) -> bytes:
        """What `export` would write to a file with this suffix."""
        suffix, chosen = (
            files.check_kind(what, Path(what + suffix)),
            views.Filter(search, grade, level, only),
        )
        with self._database.reading() as db:
            nothing = views.Filter(limit=0)
            listed = views.worklist(db, nothing if what == "changes" else chosen, lang)
            changes = views.changes(db, chosen if what == "changes" else nothing)
            others = dict(sheets.other_sheets(db, lang)) if what == "all" else {}
        self._treat(listed, {".html": page.ROWS, ".dxf": 0}.get(suffix), lang)
        if suffix == ".html":
            filters = filter_words(lang, search, grade, level, only)
            return page.page(listed, changes.counts, self.plan(), filters, lang)
        if suffix in (".xlsx", ".csv"):
            first = (
                {sheets.CHANGES: sheets.changes_frame(changes.sites)}
                if what == "changes"
                else {sheets.WORKLIST: sheets.worklist_frame(listed.sites)}
            )
            return files.tables(first | others, suffix, listed.grades, listed.cautions, lang)
        if all(entry.x is None for entry in listed.sites):
            raise InputError(
                "None of these sites has a position. Give the survey columns named Easting and "
                "Northing, or name its columns of coordinates in the register's settings."
            )
        return (maps.dxf if suffix == ".dxf" else maps.geojson)(listed, lang)

    def backup(self, path: str | PathLike[str], force: bool = False) -> None:
        """Check the register and copy it, even while it is in use. The copy is a register too."""
        self._database.backup(path, force)
