"""Writes a guard as shell exports or as a modulefile. Each adds to the lists that it finds when loaded."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .guard import Guard
from .preload import preloading


@dataclass(frozen=True)
class Heading:
    title: str
    mpi_module: str = ""  # the module that must be loaded first


def _list_entries(guard: Guard) -> list[tuple[str, str]]:
    lists = preloading({}, guard.libraries)
    return [(name, entry) for name, value in lists.items() for entry in value.split(":") if entry]


def _shell(guard: Guard, heading: Heading) -> Iterator[str]:
    # No comment here: an unquoted `eval $(rmaguard env)` would join the lines behind it.
    for name, entry in _list_entries(guard):
        quoted = shlex.quote(entry)
        yield (
            f'case ":${{{name}-}}:" in *:{quoted}:*) ;; '
            f'*) export {name}="${{{name}:+${name}:}}"{quoted} ;; esac;'
        )
    for name, value in guard.settings.items():
        yield f'[ -n "${{{name}+set}}" ] || export {name}={shlex.quote(value)};'
    for name, value in guard.facts.items():
        yield f"export {name}={shlex.quote(value)};"


def _lua(guard: Guard, heading: Heading) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'

    yield f"whatis({quoted(heading.title)})"
    yield 'family("rmaguard")'
    if heading.mpi_module:
        yield f"prereq({quoted(heading.mpi_module)})"
    for name, entry in _list_entries(guard):
        yield f"append_path({quoted(name)}, {quoted(entry)})"
    for name, value in guard.settings.items():
        yield f"pushenv({quoted(name)}, os.getenv({quoted(name)}) or {quoted(value)})"
    for name, value in guard.facts.items():
        yield f"pushenv({quoted(name)}, {quoted(value)})"


def _tcl(guard: Guard, heading: Heading) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\$\[\]]', r"\\\g<0>", text) + '"'

    yield "#%Module1.0"
    yield f"module-whatis {quoted(heading.title)}"
    yield "conflict rmaguard"
    if heading.mpi_module:
        yield f"prereq {quoted(heading.mpi_module)}"
    for name, entry in _list_entries(guard):
        yield f"append-path {name} {quoted(entry)}"
    # Only Modules 5.1 has pushenv, so a variable of ours says whether the value is ours to take away.
    for name, value in guard.settings.items():
        mark = f"__RMAGUARD_SET_{name}"
        yield f"if {{![info exists env({name})] || [info exists env({mark})]}} {{"
        yield f"    setenv {name} {quoted(value)}"
        yield f"    setenv {mark} 1"
        yield "}"
    for name, value in guard.facts.items():
        yield f"setenv {name} {quoted(value)}"


WRITERS: dict[str, Callable[[Guard, Heading], Iterator[str]]] = {"sh": _shell, "lua": _lua, "tcl": _tcl}
