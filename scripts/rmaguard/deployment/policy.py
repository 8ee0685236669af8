"""Finds the mistakes in a site's policy. shim/runtime/policy.cpp is what follows it."""

from __future__ import annotations

import pwd
import re
from collections.abc import Iterator
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue, name_among
from rmaguard.catalogue.mends import load_mends
from rmaguard.guard.selection import key_of
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import read_at_most

FORMAT = 1
LARGEST = 64 << 10
MODES = ("guard", "observe", "leave")
BLANKS = " \t\r"
EMPTY = f"""format {FORMAT}
# Each job reads this file as it starts, and the last line that fits wins. docs/admins.md has examples.
#   guard|observe|leave [user NAME] [defect NAME] [program PATTERN]
#   quiet PATTERN
"""


def _first_word(text: str) -> tuple[str, str]:
    word, rest = [*re.split(f"[{BLANKS}]+", text, maxsplit=1), ""][:2]
    return word, rest


def _check_pattern(key: str, pattern: str) -> None:
    if not pattern:
        raise Refusal(f"`{key}` needs a pattern")
    if later := re.search(r"(?i)\s(user|defect)\s", pattern):
        raise Refusal(f"`{key}` takes the rest of the line, so `{later[1]}` cannot come behind it")
    if pattern[0] in "'\"":
        raise Refusal(f"{pattern} has quotes, which a pattern does not need even with a space in it")
    if "/" in pattern and pattern[0] not in "/*":
        raise Refusal(f"{pattern!r} has a slash, so it is for a whole path, and must begin with / or *")
    if pattern.endswith("/"):
        raise Refusal(f"{pattern!r} fits no file. For all below that folder, write {pattern}*")


def _check_user(name: str) -> None:
    try:
        if not re.fullmatch(r"0|[1-9][0-9]*", name):
            pwd.getpwnam(name)
    except (KeyError, ValueError):
        raise Refusal(f"this machine has no user {name!r}. A number will do too") from None


def _check_line(line: str, names: list[str]) -> None:
    first, rest = _first_word(line)
    if first.lower() == "format":
        if rest != str(FORMAT):
            raise Refusal(f"its format is {rest!r}, but this rmaguard reads format {FORMAT}")
        return
    if first.lower() == "quiet":
        _check_pattern("quiet", rest)
        return
    if first.lower() not in MODES:
        raise Refusal(f"a line begins with one of {', '.join(MODES)} and quiet, and not with {first[:40]!r}")
    unused = ["user", "defect", "program"]
    while rest:
        key, rest = _first_word(rest)
        if key.lower() not in unused:
            raise Refusal(f"{key!r} must be one of: {', '.join(unused)}")
        unused.remove(key.lower())
        if key.lower() == "program":
            _check_pattern("program", rest)
            return
        value, rest = _first_word(rest)
        if not value:
            raise Refusal(f"`{key}` needs a name")
        if key.lower() == "user":
            _check_user(value)
        else:
            name_among(names, value, "defect or mend")


def _lines_in(content: bytes) -> list[str]:
    lines = content.decode("utf-8-sig", "replace").split("\n")
    return [re.split(r"(?:^|[ \t])#", line)[0].strip(BLANKS) for line in lines]


def side_effects_of(content: bytes, catalogue: Catalogue) -> Iterator[str]:
    """For each line that takes away a mend which other defects need too."""
    mends = {key_of(d.name): {mend for cure in d.named_cures for mend in cure.mends} for d in catalogue}
    for number, line in enumerate(_lines_in(content), 1):
        if found := re.match(r"(?i)(?:observe|leave)\s+(?:user\s+\S+\s+)?defect\s+(\S+)", line):
            name = key_of(found[1])
            if others := [
                other for other in mends if other != name and mends[other] & mends.get(name, set())
            ]:
                yield f"line {number} of the policy also leaves these uncured: {', '.join(others)}"


def mistakes_in(content: bytes, catalogue: Catalogue) -> Iterator[str]:
    names = [key_of(defect.name) for defect in catalogue] + [mend.name for mend in load_mends()]
    lines = _lines_in(content)
    if not any(line.lower().startswith("format") for line in lines):
        yield f"it lacks the line `format {FORMAT}`"
    for number, line in enumerate(lines, 1):
        try:
            if line:
                _check_line(line, names)
        except Refusal as mistake:
            yield f"line {number}: {mistake}"


def read_policy(path: Path, catalogue: Catalogue) -> bytes:
    """Its content, if that has no mistake."""
    content = read_at_most(path, LARGEST)
    if mistakes := list(mistakes_in(content, catalogue)):
        raise Refusal("\n  ".join([f"the policy {path} is refused:", *mistakes[:10]]))
    return content
