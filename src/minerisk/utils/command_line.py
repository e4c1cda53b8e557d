"""A command as text that can be pasted into this system's shells, where every word stays text."""

import platform
import re
import shlex
import sys
from collections.abc import Sequence

ESCAPED = "--escaped"
"""As a command's first option: its words write some characters as {U+0024}."""
_BARE = re.compile(r"--[\w-]+|-|[\w./:][\w./:-]*")
# PowerShell and the Command Prompt share only double quotes, and these do not stay text in them.
_WINDOWS_SPECIAL = re.compile(
    r"""
    ["“”„`\x00-\x1f]             # It ends the quotation, or escapes in PowerShell.
    | \$(?=[^ ),/\]])            # A variable in PowerShell.
    | %(?=[^\W\d][\w()]*[%:])    # A variable in the Command Prompt.
    | !(?=[^\W\d][\w()]*[!:])
    | \\\Z                       # It would escape the closing quote.
    | \{(?=U\+)
    """,
    re.VERBOSE,
)


def command_line(words: Sequence[str]) -> str:
    """Join a program's name and its arguments."""
    if platform.system() != "Windows":
        return shlex.join(words)
    program, *given = words
    safe = [_WINDOWS_SPECIAL.sub(lambda found: f"{{U+{ord(found[0]):04X}}}", w) for w in given]
    whole = [program, *[ESCAPED] * (safe != given), *safe]
    return " ".join(word if _BARE.fullmatch(word) else f'"{word}"' for word in whole)


def arguments() -> list[str]:
    """This program's arguments, as they were before ``command_line`` joined them."""
    if sys.argv[1:2] != [ESCAPED]:
        return sys.argv[1:]
    code = re.compile(r"\{U\+([0-9A-F]{4})\}")
    return [code.sub(lambda found: chr(int(found[1], 16)), word) for word in sys.argv[2:]]
