"""Writes a guard as shell exports or a modulefile. Both append to lists such as LD_PRELOAD when loaded."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rmaguard.guard.choice import NEEDED, Guard
from rmaguard.guard.preload import SHIM, preloading
from rmaguard.system.terminal import shell_word

# A module without its libraries sets only this, and so has nothing else to take away. An error in its place
# would keep the other modules of the command from loading, and end a script under `set -e`.
EMPTY = "__RMAGUARD_EMPTY"


@dataclass(frozen=True)
class Heading:
    title: str
    mpi_module: str = ""  # the module that must be loaded first
    commands: str = ""  # a folder for the end of PATH


def _list_entries(guard: Guard) -> list[tuple[str, str]]:
    lists = preloading({}, guard.libraries)
    return [(name, entry) for name, value in lists.items() for entry in value.split(":") if entry]


def _module_entries(guard: Guard, heading: Heading) -> list[tuple[str, str]]:
    more = {NEEDED: guard.facts.get(NEEDED, ""), "PATH": heading.commands}
    return _list_entries(guard) + [(name, value) for name, value in more.items() if value]


def _facts(guard: Guard) -> dict[str, str]:
    """The variables that are always set, except RMAGUARD_NEEDED, which is appended to."""
    return {name: value for name, value in guard.facts.items() if name != NEEDED}


def _missing(library: Path) -> str:
    return f"rmaguard: jobs are NOT guarded, since {library} is gone. `rmaguard env` or `deploy` builds it."


def _shell_exports(guard: Guard) -> Iterator[str]:
    for name, entry in _list_entries(guard):
        quoted = shlex.quote(entry)
        # One shim serves every MPI, and a second would repeat its mends.
        present = f"*[:/]{SHIM}:*" if os.path.basename(entry) == SHIM else f"*:{quoted}:*"
        yield (
            f'case ":${{{name}-}}:" in {present}) ;; '
            f'*) export {name}="${{{name}:+${name}:}}"{quoted} ;; esac;'
        )
    if NEEDED in guard.facts:
        quoted = shlex.quote(guard.facts[NEEDED])
        yield (
            f'case ",${{{NEEDED}-}}," in *[,:]{quoted}[,:]*) ;; '
            f'*) export {NEEDED}="${{{NEEDED}:+${NEEDED},}}"{quoted} ;; esac;'
        )
    for name, value in guard.settings.items():
        export = f"export {name}={shell_word(value)};"
        if SHIM in value:  # A launch agent, which replaces an earlier one of ours.
            yield f'case "${{{name}-{SHIM}}}" in *{SHIM}*) {export}; esac;'
        else:
            yield f'[ -n "${{{name}+set}}" ] || {export}'
    for name, value in _facts(guard).items():
        yield f"export {name}={shlex.quote(value)};"


def _shell(guard: Guard, heading: Heading) -> Iterator[str]:
    # No comment here: an unquoted `eval $(rmaguard env)` would join the lines behind it.
    for place, library in enumerate(guard.libraries):
        test = f"{'elif' if place else 'if'} [ ! -r {shlex.quote(str(library))} ]"
        yield f"{test}; then printf '%s\\n' {shlex.quote(_missing(library))} >&2;"
    yield from ["else", *_shell_exports(guard), "fi;"] if guard.libraries else _shell_exports(guard)


def _lua(guard: Guard, heading: Heading) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'

    yield f"whatis({quoted(heading.title)})"
    yield 'family("rmaguard")'
    if heading.mpi_module:
        yield f"prereq({quoted(heading.mpi_module)})"
    for library in guard.libraries:
        yield f'if mode() == "load" and not isFile({quoted(str(library))}) then'
        yield f"    LmodMessage({quoted(_missing(library))})"
        yield f'    setenv("{EMPTY}", "1")'
        yield "    return"
        yield "end"
    yield f'if mode() == "unload" and os.getenv("{EMPTY}") then setenv("{EMPTY}", "1") return end'
    for name, entry in _module_entries(guard, heading):
        yield f"append_path({quoted(name)}, {quoted(entry)})"
    for name, value in guard.settings.items():
        yield f"pushenv({quoted(name)}, os.getenv({quoted(name)}) or {quoted(value)})"
    for name, value in _facts(guard).items():
        yield f"pushenv({quoted(name)}, {quoted(value)})"


def _tcl(guard: Guard, heading: Heading) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\$\[\]{}]', r"\\\g<0>", text) + '"'

    yield "#%Module1.0"
    yield f"module-whatis {quoted(heading.title)}"
    yield "conflict rmaguard"
    if heading.mpi_module:
        yield f"prereq {quoted(heading.mpi_module)}"
    for library in guard.libraries:
        yield f"if {{[module-info mode load] && ![file exists {quoted(str(library))}]}} {{"
        yield f"    puts stderr {quoted(_missing(library))}"
        yield f"    setenv {EMPTY} 1"
        yield "    continue"
        yield "}"
    yield f"if {{[module-info mode remove] && [info exists env({EMPTY})]}} {{ setenv {EMPTY} 1; continue }}"
    for name, entry in _module_entries(guard, heading):
        yield f"append-path {name} {quoted(entry)}"
    # Only Modules 5.1 has pushenv, so a variable of ours says whether the value is ours to take away.
    for name, value in guard.settings.items():
        mark = f"__RMAGUARD_SET_{name}"
        yield f"if {{![info exists env({name})] || [info exists env({mark})]}} {{"
        yield f"    setenv {name} {quoted(value)}"
        yield f"    setenv {mark} 1"
        yield "}"
    for name, value in _facts(guard).items():
        yield f"setenv {name} {quoted(value)}"


WRITERS: dict[str, Callable[[Guard, Heading], Iterator[str]]] = {"sh": _shell, "lua": _lua, "tcl": _tcl}
