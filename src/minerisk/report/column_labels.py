"""The words for how a column was read and used, in the terminal and on pages."""

from minerisk.messages import say

KINDS = {
    "number": say("Numbers"),
    "category": say("Categories"),
    "text": say("Text"),
    "date": say("Dates"),
    "empty": say("Empty"),
}
DIRECTIONS = {
    "rising": say("Danger rising"),
    "falling": say("Danger falling"),
    None: say("No direction"),
}
DIRECTION_SOURCES = {
    "given": say("Your choice"),
    "preset": say("The preset"),
    "learned": say("The past sites"),
}
ROLES = {
    "input": say("Input"),
    "grade": say("Grade"),
    "group": say("Group"),
    "site": say("Site"),
    "time": say("Time"),
    "coordinate": say("Coordinate"),
    "carried": say("Not used"),
}
