"""Warns of the variables of the guard that the user has set in vain."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

FOR_USERS = (
    *("DISABLE", "ENABLE", "LOG", "OBSERVE", "GATE_MS", "WHOLE_JOB"),
    *("SAVED_CHECK", "LIBRARIES", "DEFECTS", "CACHE", "HEADERS", "RECORDS", "POLICY"),
)
PREFIX = "RMAGUARD_"
# Through these a site decides what the guard does in a job, and hears of it.
OF_A_SITE = ("RMAGUARD_SITE", "RMAGUARD_POLICY", "RMAGUARD_RECORDS")


def log_file(environment: Mapping[str, str]) -> str:
    """Empty if the log goes to stderr, or nowhere."""
    log = environment.get("RMAGUARD_LOG", "")
    return log if "/" in log else ""


def has_log(environment: Mapping[str, str]) -> bool:
    return environment.get("RMAGUARD_LOG", "") not in ("", "0")


def _is_appendable(path: str) -> bool:
    """The shim follows no link."""
    if os.path.lexists(path):
        return os.access(path, os.W_OK) and not os.path.isdir(path) and not os.path.islink(path)
    return os.path.isdir(os.path.dirname(path)) and os.access(os.path.dirname(path), os.W_OK)


def complaints(environment: Mapping[str, str]) -> Iterator[str]:
    log, wait = environment.get("RMAGUARD_LOG", ""), environment.get("RMAGUARD_GATE_MS", "0")
    if log_file(environment) and not _is_appendable(log):
        yield f"cannot write to RMAGUARD_LOG={log}, so the log goes to stderr"
    if not log_file(environment) and log not in ("", "0", "1"):
        yield f"RMAGUARD_LOG={log} has no slash, so the log goes to stderr. For a file, write ./{log}"
    if not (wait.isascii() and wait.isdigit() and len(wait) <= 9):
        yield f"RMAGUARD_GATE_MS={wait} is not a number of at most 9 digits, so the default holds"
    for name in environment:
        if name.upper().startswith(PREFIX) and name.removeprefix(PREFIX) not in FOR_USERS:
            import difflib

            for meant in difflib.get_close_matches(name.upper()[len(PREFIX) :], FOR_USERS, 1, 0.8):
                yield f"{name} means nothing to rmaguard. Did you mean {PREFIX}{meant}?"
