"""A factor's header and possible values, as users read them."""

from minerisk.messages import Message, say
from minerisk.tables.parsing.units import split_unit
from minerisk.tables.schema.factors import Factor
from minerisk.utils.text import number_text


def template_header(factor: Factor) -> str:
    """A factor's name with its unit."""
    stated = factor.unit is None or split_unit(factor.name, factor.unit)[1]
    header = f"{factor.name} ({factor.unit})"
    # A unit that the reader cannot split off would be taken for part of the name.
    return factor.name if stated or split_unit(header, factor.unit)[1] is None else header


def possible_values(factor: Factor) -> Message:
    if factor.codes:
        codes = (f"{word} = {number_text(code)}" for word, code in factor.codes.items())
        return say("{name}", name=", ".join(codes))
    if factor.kind == "category":
        return say("{name}", name=", ".join(factor.categories))
    unit = f" {factor.unit}" if factor.unit else ""
    lowest, highest = (
        None if end is None else number_text(end) + unit for end in (factor.lowest, factor.highest)
    )
    if lowest and highest:
        return say("{lowest} to {highest}", lowest=lowest, highest=highest)
    if lowest:
        return say("{lowest} or more", lowest=lowest)
    return say("{highest} or less", highest=highest) if highest else say("any number")
