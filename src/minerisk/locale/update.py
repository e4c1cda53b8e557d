"""Bring each catalogue up to date: ``python -m minerisk.locale.update``."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_dir

from minerisk.messages import LANGUAGES
from minerisk.utils.files import atomic_write

_FOLDER = Path(__file__).parent
_KEYWORDS = {"say": (1,), "InputError": (1,), "NotKept": (1,)}


def _from_python(
    file: BinaryIO, *_: object, **__: object
) -> Iterator[tuple[int, str, str, list[str]]]:
    """An extractor for Babel, whose own takes a message's f-string values for its text."""
    for node in ast.walk(ast.parse(file.read())):
        match node:
            case ast.Call(ast.Name(name), [ast.Constant(str(text)), *_]) if name in _KEYWORDS:
                yield node.lineno, name, text, []


def extracted() -> Catalog:
    """Every message in the package, in the order of the files that hold them."""
    found = Catalog()
    sources: Any = [("**.py", _from_python), ("**.html", "jinja2.ext:babel_extract")]
    options = {"**.html": {"silent": "false"}}
    for _, _, message, *_ in extract_from_dir(_FOLDER.parent, sources, options, _KEYWORDS):
        found.add(message)
    return found


def update(path: Path, messages: Catalog) -> int:
    """Add new messages to a catalogue and drop old ones. Returns how many need translating."""
    with path.open("rb") as file:
        catalogue = pofile.read_po(file)
    catalogue.update(messages, no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        message.flags &= {"fuzzy"}  # Babel takes "95% interval" for a format.
    with atomic_write(path) as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True)
    return sum(not message.string for message in catalogue)


if __name__ == "__main__":
    for lang in sorted(LANGUAGES.keys() - {"en"}):
        print(f"{lang}.po: {update(_FOLDER / f'{lang}.po', extracted())} to translate")
