"""Remembers slow answers in the cache while their files are unchanged, so that `run` starts quickly."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rmaguard.system.errors import Refusal
from rmaguard.system.paths import cache_root, caches_to_read, write_atomically


def digest(*parts: object) -> str:
    """A short checksum of the arguments. It need not be cryptographic, and hashlib is slow to import."""
    return f"{zlib.crc32(repr(parts).encode()):08x}"


def stamps_of(paths: Iterable[str | Path]) -> dict[str, str]:
    """Each file's size and times as a string, or "" if it is missing. It is the same on every host."""
    stamps = {}
    for path in map(str, paths):
        try:
            status = os.stat(path)
            stamps[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        except OSError:
            stamps[path] = ""
    return stamps


def remembered(question: object, files: Iterable[str | Path], answer: Callable[[], Any]) -> Any:
    """The result of `answer`, cached until one of `files` changes. It must fit JSON; None is not cached."""
    name, state = Path("memo", digest(question)), [repr(question), stamps_of(files)]
    for cache in caches_to_read():
        with suppress(OSError, ValueError, LookupError, TypeError):
            memo = json.loads((cache / name).read_bytes())
            if memo["state"] == state:
                return memo["answer"]
    found = answer()
    if found is not None:
        with suppress(OSError, Refusal):
            place = cache_root() / name
            place.parent.mkdir(exist_ok=True)
            write_atomically(place, json.dumps({"state": state, "answer": found}))
    return found
