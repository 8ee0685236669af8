"""Reads a TOML file that a person typed, with errors that name the file and the key."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from rmaguard.system.errors import Refusal
from rmaguard.system.paths import read_at_most

Value = TypeVar("Value")
LARGEST_FILE = 1 << 20
KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}


def _parse(text: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        try:
            import tomli as tomllib
        except ImportError:
            raise Refusal("Python before 3.11 needs the tomli package to read TOML") from None
    return tomllib.loads(text)


class Table:
    def __init__(self, values: Mapping[str, Any], place: str) -> None:
        self._values = values
        self._place = place
        self._unread = set(values)
        self._children: list[Table] = []

    @classmethod
    def load(
        cls, path: Path, newest_format: int, migrate: Callable[[dict[str, Any], int], None] | None = None
    ) -> Table:
        try:
            values = _parse(read_at_most(path, LARGEST_FILE).decode("utf-8-sig"))
        except (ValueError, RecursionError) as problem:
            raise Refusal(f"cannot read {path}: {problem}") from None
        format = cls(values, str(path)).get("format", int)
        if not 1 <= format <= newest_format:
            raise Refusal(
                f"{path}: its format is {format}, but this rmaguard reads up to format {newest_format}"
            )
        if migrate:
            migrate(values, format)
        return cls({key: value for key, value in values.items() if key != "format"}, str(path))

    def refusal(self, complaint: str) -> Refusal:
        return Refusal(f"{self._place}: {complaint}")

    def get(self, key: str, kind: type[Value], default: Value | None = None) -> Value:
        self._unread.discard(key)
        value = self._values.get(key, default)
        if value is None:
            raise self.refusal(f"`{key}` is missing")
        if type(value) is not kind or not isinstance(value, kind):
            raise self.refusal(f"`{key}` must be {KINDS[kind]}")
        return value

    def prose(self, key: str, default: str | None = None) -> str:
        return " ".join(self.get(key, str, default).split())

    def texts(self, key: str, allowed: Collection[str] | None = None) -> tuple[str, ...]:
        values = self.get(key, list, [])
        if not all(isinstance(value, str) for value in values):
            raise self.refusal(f"`{key}` must be a list of texts")
        return tuple(self._among(key, value, allowed) if allowed else value for value in values)

    def has(self, key: str) -> bool:
        return key in self._values

    def words(self, key: str) -> list[str]:
        """The key's value as a list of lower-case strings. It may be a text, a number or a list of them."""
        self._unread.discard(key)
        values = found if isinstance(found := self._values.get(key, []), list) else [found]
        if not all(type(value) in (str, int) for value in values) or (self.has(key) and not values):
            raise self.refusal(f"`{key}` must be a text, or a list of texts")
        return [str(value).strip().lower() for value in values]

    def choice(self, key: str, allowed: Collection[str], default: str | None = None) -> str:
        return self._among(key, self.get(key, str), allowed) if default is None or self.has(key) else default

    def _among(self, key: str, typed: str, allowed: Collection[str]) -> str:
        value = typed.strip().lower()
        if value not in allowed:
            raise self.refusal(f"`{key}` is {typed!r}, but must be one of: {', '.join(allowed)}")
        return value

    def pattern(self, key: str, default: str | None = None) -> re.Pattern[str]:
        try:
            return re.compile(self.get(key, str, default))
        except (re.error, OverflowError) as problem:
            raise self.refusal(f"`{key}` is not a regular expression: {problem}") from None

    def mapping(self, key: str) -> dict[str, str]:
        values = self.get(key, dict, {})
        if not all(isinstance(value, str) for value in values.values()):
            raise self.refusal(f"the values of `{key}` must be texts, in quotes")
        return values

    def tables(self, key: str) -> list[Table]:
        values = self.get(key, list, [])
        if not all(isinstance(value, dict) for value in values):
            raise self.refusal(f"`{key}` must be written as [[{key}]]")
        tables = [Table(value, f"{self._place}, {key} {number}") for number, value in enumerate(values, 1)]
        self._children += tables
        return tables

    def refuse_unread_keys(self) -> None:
        if self._unread:
            raise self.refusal(f"unknown key `{min(self._unread)}`")
        for child in self._children:
            child.refuse_unread_keys()
