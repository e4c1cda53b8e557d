"""Bring each catalogue up to date: ``python -m minerisk.locale.update``."""

import ast
from collections.abc import Iterator
from pathlib import Path

import polib
from jinja2 import Environment
from jinja2.ext import extract_from_ast

from minerisk.messages import CATALOGUES, LANGUAGES, first_key

STORED = "stored"
"""The flag of a sentence that users' files may hold. It is retired, and never deleted."""
_PACKAGE = CATALOGUES.parent
_NEVER_STORED = ("cli", "web", "report")


def _calls(path: Path) -> Iterator[tuple[str, str]]:
    """The function's name and the template, for each sentence in a module or a page."""
    source = path.read_text(encoding="utf-8")
    if path.suffix == ".html":
        for _, name, text in extract_from_ast(Environment().parse(source), ["say"]):
            yield name, str(text if isinstance(text, str) else text and text[0])
        return
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(
                ast.Name("say" | "InputError" | "NotKept" as name), [ast.Constant(str(text)), *_]
            ):
                yield name, text


def extracted() -> dict[str, bool]:
    """Every sentence in the package, and whether it can be stored."""
    found: dict[str, bool] = {}
    for path in [*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.html")]:
        shown_only = path.relative_to(_PACKAGE).parts[0] in _NEVER_STORED
        for name, text in _calls(path):
            found[text] = found.get(text, False) or (name == "say" and not shown_only)
    return found


def update(path: Path, sentences: dict[str, bool]) -> int:
    """Add new sentences to a catalogue and drop old ones. Returns how many need translating."""
    catalogue = polib.pofile(str(path), wrapwidth=0)
    known = {entry.msgid for entry in catalogue}
    added = [polib.POEntry(msgctxt=first_key(new), msgid=new) for new in sentences.keys() - known]
    entries = sorted([*catalogue, *added], key=lambda entry: entry.msgid)
    for entry in entries:
        entry.obsolete = entry.msgid not in sentences
        if sentences.get(entry.msgid):
            entry.flags = [STORED]
    catalogue[:] = [entry for entry in entries if not entry.obsolete or STORED in entry.flags]
    catalogue.save(newline="\n")
    return len(catalogue.untranslated_entries())


if __name__ == "__main__":
    for lang in sorted(LANGUAGES.keys() - {"en"}):
        print(f"{lang}.po: {update(CATALOGUES / f'{lang}.po', extracted())} to translate")
