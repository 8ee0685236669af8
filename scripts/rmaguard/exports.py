"""Writes a guard as shell exports or as a modulefile. Each adds to the lists that it finds when loaded."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator

from .guard import Guard
from .preload import preloading


def _list_entries(guard: Guard) -> list[tuple[str, str]]:
    lists = preloading({}, guard.libraries)
    return [(name, entry) for name, value in lists.items() for entry in value.split(":") if entry]


def _shell(guard: Guard, title: str) -> Iterator[str]:
    # No comment here: an unquoted `eval $(rmaguard env)` would join the lines behind it.
    for name, entry in _list_entries(guard):
        quoted = shlex.quote(entry)
        yield (
            f'case ":${{{name}-}}:" in *:{quoted}:*) ;; '
            f'*) export {name}="${{{name}:+${name}:}}"{quoted} ;; esac;'
        )
    for name, value in guard.settings.items():
        yield f'[ -n "${{{name}+set}}" ] || export {name}={shlex.quote(value)};'


def _lua(guard: Guard, title: str) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'

    yield f"whatis({quoted(title)})"
    for name, entry in _list_entries(guard):
        yield f"append_path({quoted(name)}, {quoted(entry)})"
    for name, value in guard.settings.items():
        yield f"pushenv({quoted(name)}, os.getenv({quoted(name)}) or {quoted(value)})"


def _tcl(guard: Guard, title: str) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\$\[\]]', r"\\\g<0>", text) + '"'

    yield "#%Module1.0"
    yield f"module-whatis {quoted(title)}"
    for name, entry in _list_entries(guard):
        yield f"append-path {name} {quoted(entry)}"
    for name, value in guard.settings.items():
        ours = f"![info exists env({name})] || $env({name}) eq {quoted(value)}"
        yield f"if {{{ours}}} {{ setenv {name} {quoted(value)} }}"


WRITERS: dict[str, Callable[[Guard, str], Iterator[str]]] = {"sh": _shell, "lua": _lua, "tcl": _tcl}
