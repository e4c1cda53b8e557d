"""The words for each kind of flag, reason and caution."""

from minerisk.grading.explanation.factor_display import FactorDisplay
from minerisk.grading.explanation.reasons import Reason, ReasonKind
from minerisk.grading.fitted import FittedGrader
from minerisk.grading.formulas.grade_rule import GradeRule
from minerisk.grading.safety.flags import Flag, FlagKind
from minerisk.grading.safety.legal_limits import Limit
from minerisk.grading.skill import Skill
from minerisk.messages import Message, say
from minerisk.utils.text import shown

VALUE = "\0"
"""Stands for the site's own value, so that a sentence is translated once for a million sites."""

SKILL_CAUTIONS: dict[Skill, Message] = {
    "none": say("the model showed no skill, so do not rely on this grade"),
    "unknown": say("the model has too few rows or groups to tell whether it has skill"),
}
_FLAGS: dict[FlagKind, Message] = {
    "sensor fault": say("sensor fault: no usable reading of {column}"),
    "unreadable": say("{column} is unreadable: '{text}'"),
    "impossible": say("{column} is impossible: '{text}'"),
    "far outside": say("far outside the training experience, so given the highest action grade"),
    "mostly missing": say("most inputs are missing, so given the highest action grade"),
    "mismatch": say(
        "{column} is {text}, which disagrees with its formula {formula}, so it is graded no lower "
        "than with the computed value"
    ),
    "placeholder": say("{column} is missing: '{text}' is a code for 'not measured'"),
    "zero": say(
        "{column} is 0, which may mean 'not measured': it is outside the training experience "
        "({low} to {high})"
    ),
    "no unit": say("{column} names no unit, and its value is more believable in another unit"),
    "other unit": say(
        "{column} may be in another unit: many of its values are outside the training experience "
        "({low} to {high})"
    ),
    "outside range": say("{column} is outside the training experience ({low} to {high})"),
    "unusual combination": say("this combination of inputs is outside the training experience"),
    "inexact": say("{column} is not an exact value: '{text}'"),
    "borderline": say("borderline: a little more caution would raise its action grade"),
    "missing": say("{column} is missing"),
    "unseen category": say(
        "{column} has a category unseen or very rare in training, graded as missing"
    ),
}
_REASONS: dict[ReasonKind, Message] = {
    "legal limit": say("the legal limit on {column} sets the action grade"),
    "flag": say("the action grade is raised because of the flag on {column}"),
    "caution": say("raised for caution: this grade or a worse one has a chance of {text}"),
    "raises": say("{input} raises the risk"),
    "lowers": say("{input} lowers the risk"),
    "none": say("no single input moves the grade much"),
}


def flag_sentence(flag: Flag, grader: FittedGrader, display: FactorDisplay) -> Message:
    if flag.rule:
        return _rule_sentence(*flag.rule, grader.grades)
    if (j := flag.factor) is None:
        return _FLAGS[flag.kind]
    if flag.limit:
        return _limit_sentence(flag.limit, flag.kind == "legal limit", j, display)
    if flag.kind == "mismatch":
        formula = shown(grader.formulas.texts[grader.encoder.names[j]], length=80)
        return _filled(_FLAGS[flag.kind], column=display.names[j], formula=formula, text=VALUE)
    low, high = shown(float(grader.domain.low[j])), display.amount(j, grader.domain.high[j])
    return _filled(_FLAGS[flag.kind], column=display.names[j], low=low, high=high, text=VALUE)


def reason_sentence(reason: Reason, display: FactorDisplay) -> Message:
    if reason.factor is None and reason.kind == "flag":
        return say("the action grade is raised because of this site's flags")
    column = "" if reason.factor is None else display.names[reason.factor]
    return _filled(_REASONS[reason.kind], column=column, input=f"{column} = {VALUE}", text=VALUE)


def _rule_sentence(rule: GradeRule, grade: int, grades: list[str]) -> Message:
    exact = grade + 1 in (*rule.given, len(grades))
    given = grades[grade] if exact else say("{grade} or worse", grade=grades[grade])
    return say("the rule '{name}' gives a worse grade: {grade}", name=rule.name, grade=given)


def _limit_sentence(limit: Limit, certain: bool, factor: int, display: FactorDisplay) -> Message:
    sign, threshold = ("≤", limit.at_most) if limit.at_least is None else ("≥", limit.at_least)
    rule = f"{display.names[factor]} {sign} {display.amount(factor, threshold or 0.0)}"
    rule += f" ({limit.source})" if limit.source else ""
    if not certain:
        return say("a legal limit may be reached: {rule}", rule=rule)
    if not limit.name:
        return say("legal limit reached: {rule}", rule=rule)
    return say("legal limit reached: {rule}, {name}", rule=rule, name=limit.words())


def _filled(sentence: Message, **values: str) -> Message:
    return sentence.model_copy(update={"values": values})
