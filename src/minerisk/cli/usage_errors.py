"""The parser's complaints about a command line, which it has only in English, as messages."""

import re

from minerisk.messages import Message, paragraph, say

_SENTENCES = {
    r"Missing (?:argument|option) (?P<name>.*?)\.(?:\s|$)": say("The command needs {name}."),
    r"No such option: (?P<name>\S+)": say("There is no option {name}."),
    r"No such command (?P<name>'.*?')": say("There is no command {name}."),
    r"Option (?P<name>'.*?') requires": say("The option {name} needs a value."),
    r"Option (?P<name>'.*?') does not take": say("The option {name} takes no value."),
    r"Invalid value for (?P<name>.*?): ": say("The value of {name} is not valid."),
    r"Got unexpected extra argument\S* \((?P<name>.*)\)": say(
        "These words were not expected: {name}. Put quotes around a name with spaces."
    ),
    r"(?:Possible options:|Did you mean) (?P<name>[^?)]*)": say("Did you mean {name}?"),
}


def usage_error(english: str, command: str) -> Message:
    """What is wrong with a call of ``command``. A complaint that is not known stays as it is."""
    sentences = [
        sentence.model_copy(update={"values": found.groupdict()})
        for pattern, sentence in _SENTENCES.items()
        if (found := re.search(pattern, english))
    ]
    advice = say("For help, run: {command} --help", command=command)
    return paragraph(*sentences or [say("{name}", name=english)], advice)
