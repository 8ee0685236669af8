"""Splits a launcher's command into its own options and the programs that it starts, as the launcher does.

From a program's name on, the words are the application's. Nothing reads them as options, or changes them.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

SEPARATOR = ":"


@dataclass
class Option:
    """A launcher's option. `typed` is its spelling without values, or "" for a non-final letter of -abc."""

    name: str
    typed: str
    values: list[str]
    attached: bool = False  # whether the first value is in the same word

    @property
    def value(self) -> str:
        return self.values[0] if self.values else ""

    @property
    def words(self) -> list[str]:
        if self.attached:
            return [self.typed + self.value, *self.values[1:]]
        return [self.typed, *self.values] if self.typed else []


def option(name: str, *values: str) -> Option:
    return Option(name, f"-{name}", list(values))


@dataclass
class Part:
    """One program of a job, which may have several."""

    options: list[Option]
    program: Sequence[str]

    @property
    def words(self) -> list[str]:
        return [*(word for option in self.options for word in option.words), *self.program]


def options_named(parts: Iterable[Part], *names: str) -> list[Option]:
    return [option for part in parts for option in part.options if option.name in names]


def joined(parts: Sequence[Part]) -> list[str]:
    return [word for part in parts for word in (SEPARATOR, *part.words)][1:]


@dataclass(frozen=True)
class Grammar:
    """A launcher's options by kind. Each field lists names without dashes, separated by spaces."""

    flags: str
    valued: str
    pairs: str = ""  # These take a name and a value.
    assignments: str = ""  # These take a name and a value, or NAME=VALUE.
    optional: str = ""  # These take a value only in their own word.
    letters: bool = False  # whether one dash starts a run of one-letter options
    abbreviations: bool = False
    any_case: bool = False

    def _count(self, name: str) -> int | None:
        """How many values the option takes, or None if the option is unknown."""
        lists = (
            (self.flags, 0),
            (self.optional, 0),
            (self.valued, 1),
            (self.pairs, 2),
            (self.assignments, 2),
        )
        return next((count for names, count in lists if name in names.split()), None)

    def _spelled_out(self, name: str) -> str:
        name = name.lower() if self.any_case else name
        if not self.abbreviations or self._count(name) is not None:
            return name
        every = " ".join((self.flags, self.optional, self.valued, self.pairs)).split()
        longer = [known for known in every if known.startswith(name)]
        return longer[0] if len(longer) == 1 else name

    def _options_in(self, word: str) -> Iterator[Option]:
        if not self.letters or word.startswith("--"):
            typed, equals, value = word.partition("=")
            yield Option(
                self._spelled_out(typed.lstrip("-")), typed + equals, [value] * len(equals), bool(equals)
            )
            return
        for end, letter in enumerate(word[1:], 2):
            rest = word[end:]
            if not rest or rest[0] == "=" or self._count(letter) or letter in self.optional.split():
                yield Option(letter, word[:end], [rest] * bool(rest), bool(rest))
                return
            yield Option(letter, "", [])

    def _values_lacking(self, option: Option, following: Sequence[str]) -> int:
        count = self._count(option.name)
        if count is None:
            # An unknown option takes the next word as its value, unless that is an option or a program.
            count = int(bool(following) and following[0][:1] not in "-./" and not shutil.which(following[0]))
        if option.name in self.assignments.split() and "=" in [*option.values, *following, ""][0]:
            count = 1
        return max(count - len(option.values), 0)

    def part(self, words: Sequence[str]) -> Part:
        options: list[Option] = []
        place = 0
        while place < len(words) and words[place].startswith("-") and words[place].strip("-"):
            options += self._options_in(words[place])
            lacking = self._values_lacking(options[-1], words[place + 1 : place + 2])
            options[-1].values += words[place + 1 : place + 1 + lacking]
            place += 1 + lacking
        return Part(options, words[place:])

    def parts(self, words: Sequence[str]) -> list[Part]:
        """Splits a command into its programs at each colon, even among an application's arguments."""
        ends = [place for place, word in enumerate(words) if word == SEPARATOR]
        return [self.part(words[start + 1 : end]) for start, end in zip([-1, *ends], [*ends, len(words)])]


def ranks_in(parts: Iterable[Part], *names: str) -> int:
    """The total of ranks, from the last of the named options in each part, or 0 if none is given."""
    counts = (["0", *(option.value for option in options_named([part], *names))][-1] for part in parts)
    return sum(int(count) for count in counts if count.isdecimal() and len(count) < 10)
