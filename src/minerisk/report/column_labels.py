"""The words for how a column was read and used, in the terminal and on pages."""

from minerisk.messages import say

KINDS = {
    "number": say("Numbers"),
    "category": say("Categories"),
    "text": say("Text"),
    "date": say("Dates"),
    "empty": say("Empty"),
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
