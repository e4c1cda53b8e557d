"""The words for the register's keys, for the terminal and the pages."""

from minerisk.messages import Message, say

DIRECTIONS: dict[str | None, Message] = {
    "worse": say("got worse"),
    "better": say("got better"),
    "new": say("new"),
    "rescaled": say("other grades"),
}
CAUSES: dict[str | None, Message] = {
    "ground": say("the ground"),
    "model": say("the model"),
    "both": say("the ground and the model"),
    "unknown": say("the ground or the model"),
}
OVERRIDES: dict[str | None, Message] = {
    "in force": say("in force"),
    "lapsed": say("lapsed"),
    "ended": say("ended"),
}
STATUSES: dict[str | None, Message] = {
    "corrected": say("corrected since"),
    "regraded": say("graded again since"),
    "withdrawn": say("withdrawn"),
}
