"""The register's answers, as they appear in the terminal."""

import sys
from collections.abc import Mapping

from minerisk.cli.console import Cell, Console
from minerisk.cli.printing import print_check
from minerisk.grading.output_columns import SEPARATOR
from minerisk.messages import Message, say
from minerisk.register import entries
from minerisk.register.export.sheets import moved_text
from minerisk.register.register import Register
from minerisk.register.storage.models import StoredModel
from minerisk.register.wording import CAUSES, DIRECTIONS, OVERRIDES, STATUSES
from minerisk.workflow.results.summaries import Summary


def show(answer: Summary, as_json: bool, lang: str) -> None:
    out = Console(lang)
    if as_json:
        out.json(answer.plain(lang))
    elif isinstance(answer, entries.Added):
        _added(out, answer)
    elif isinstance(answer, entries.Worklist):
        _worklist(out, answer)
    elif isinstance(answer, entries.Changes):
        _changes(out, answer.sites, answer.counts)
    elif isinstance(answer, entries.History):
        _history(out, answer)
    elif isinstance(answer, entries.Adoption):
        _adoption(out, answer)
    elif isinstance(answer, entries.OutcomeCheck):
        out.lines(say("Model: {name}", name=answer.model))
        print_check(out, answer)
        _outcomes(
            out, say("Hazards that were missed"), [each for each in answer.sites if each.missed]
        )


def _added(out: Console, added: entries.Added) -> None:
    Console(out.lang, sys.stderr).lines(*added.notes)
    if added.survey:
        message = say(
            "Stored as survey {survey}. Rows added: {added}, corrected: {corrected}, graded by "
            "another model: {regraded}, unchanged: {unchanged}. New sites: {new_sites}.",
            **added.model_dump(exclude={"notes", "cautions"}),
        )
        out.lines(message)
        out.section(say("Cautions"), added.cautions)


def _treatment(out: Console, entry: entries.Entry) -> str | None:
    goal = out.text(say("To grade {grade}:", grade=entry.treated_grade or ""))
    return f"{goal} {entry.treatment}" if entry.treated_grade else entry.treatment


def _grade(out: Console, entry: entries.Entry) -> str:
    own = out.text(say("model: {grade}", grade=entry.model_grade))
    return (
        f"{entry.action_grade} ({own})"
        if entry.action_grade != entry.model_grade
        else entry.action_grade
    )


def _worklist(out: Console, worklist: entries.Worklist) -> None:
    def words(entry: entries.Entry) -> str:
        decision, due = entry.decision, entry.due
        late = (
            say("overdue since {date}", date=due) if entry.overdue else say("due {date}", date=due)
        )
        parts = (
            *(due and late, decision and f"{decision.by}: {decision.note}"),
            *(entry.flags, entry.reasons, _treatment(out, entry)),
        )
        return SEPARATOR.join(out.text(part) for part in parts if part)

    def surveyed(entry: entries.Entry) -> str:
        age = out.text(say("{days} days old", days=entry.age_days))
        return f"{entry.date} ({age})" if entry.left_out else entry.date

    def row(entry: entries.Entry) -> list[Cell]:
        moved = DIRECTIONS.get(entry.direction, "")
        return [
            str(entry.rank),
            entry.site,
            _grade(out, entry),
            moved,
            surveyed(entry),
            words(entry),
        ]

    headings: list[Cell] = ["#", say("Site"), say("Action grade"), "", say("Surveyed")]
    out.table([*headings, say("Decision, reasons and treatment")], map(row, worklist.sites))
    out.section(say("Cautions"), worklist.cautions)


def _changes(
    out: Console, changes: list[entries.Change], counts: Mapping[entries.Direction, int]
) -> None:
    if not changes:
        out.lines(say("No site's grade differs."))
        return
    out.table(
        [say("Site"), say("Before"), say("After"), "", say("Cause"), say("Factors that moved")],
        (
            [
                *(c.site, c.before or "-", c.after, DIRECTIONS[c.direction]),
                *(CAUSES.get(c.cause, ""), moved_text(c.factors)),
            ]
            for c in changes
        ),
    )
    out.lines("", SEPARATOR.join(f"{out.text(DIRECTIONS[d])}: {n}" for d, n in counts.items()))


def _adoption(out: Console, adoption: entries.Adoption) -> None:
    _changes(out, adoption.sites, adoption.counts)
    out.lines(say("Sites with the same grade: {count}.", count=adoption.unchanged))
    if adoption.kept:
        out.lines(say("Sites that this model cannot grade: {count}.", count=adoption.kept))
    out.section(say("Cautions"), adoption.cautions)
    asked = say("Nothing was changed. To adopt this model, add --yes.")
    out.lines("", say("This model is now in use.") if adoption.adopted else asked)


def _history(out: Console, history: entries.History) -> None:
    if entry := history.entry:
        message = say(
            "{site}: action grade {grade}, number {rank} on the worklist.",
            site=entry.site,
            grade=_grade(out, entry),
            rank=entry.rank,
        )
        out.lines(message, *filter(None, (entry.flags, entry.reasons, _treatment(out, entry))))
    out.heading(say("Surveys"))
    out.table(
        [say("Date"), say("Action grade"), say("Model"), "", say("Factors that moved")],
        (
            [r.date, r.action_grade, r.model, STATUSES.get(r.status, ""), moved_text(r.moved)]
            for r in sorted([*history.replaced, *history.sites], key=lambda record: record.date)
        ),
    )
    if history.decisions:
        out.heading(say("Decisions"))
        out.table(
            [say("Date"), say("By"), say("Grade"), "", say("Due"), say("Remark")],
            (
                [
                    *(d.time[:16].replace("T", " "), d.by, d.grade or ""),
                    OVERRIDES.get(d.override, ""),
                    *(say("done") if d.done else d.due or "", d.note),
                ]
                for d in history.decisions
            ),
        )
    _outcomes(out, say("Outcomes"), history.outcomes)


def _outcomes(out: Console, title: Message, outcomes: list[entries.Outcome]) -> None:
    if outcomes:
        out.heading(title)
        out.table(
            [say("Site"), say("Date"), say("Outcome"), say("Action grade"), say("Remark")],
            ([o.site, o.date, o.grade, o.action_grade, o.note] for o in outcomes),
        )


def print_kept(model: StoredModel, lang: str) -> None:
    message = say(
        "The register keeps this model as '{name}'. `minerisk register adopt` shows what it would "
        "change.",
        name=model.name,
    )
    Console(lang).lines("", message)


def print_contents(register: Register, as_json: bool, lang: str) -> None:
    out, surveys, models = Console(lang), register.surveys(), register.models.all()
    settings = register.settings.model_dump()
    if as_json:
        listed = {"surveys": [*map(dict, surveys)], "models": [m.plain(lang) for m in models]}
        out.json(listed | {"settings": settings})
        return
    out.heading(say("Surveys"))
    out.table(
        ["#", say("Date"), say("Rows"), say("Model"), "", say("Table")],
        (
            [
                *(str(s.id), " ~ ".join(sorted({s.first_date, s.last_date})), str(s.rows), s.model),
                *(STATUSES["withdrawn"] if s.withdrawn else "", s.name),
            ]
            for s in surveys
        ),
    )
    out.heading(say("Models"))
    out.table(
        [say("Model"), "", say("Trained on"), say("Rows"), say("Verdict")],
        (
            [m.name, say("in use") if m.in_use else "", m.trained, str(m.rows), m.headline]
            for m in models
        ),
    )
    chosen = {name: value for name, value in settings.items() if value and name != "model_id"}
    texts = (", ".join(v) if isinstance(v, list) else str(v) for v in chosen.values())
    out.section(say("Settings"), [f"{n}: {text}" for n, text in zip(chosen, texts, strict=True)])
