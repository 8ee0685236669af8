"""What the adapter of a launcher provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

# Gives the value that a variable must have, from the one that the user's command line gives it.
Merge = Callable[[str, str], str]


def without_users_entries(name: str, environment: Mapping[str, str], merge: Merge) -> str:
    """The value for ranks that would not inherit this variable: loader lists hold only the guard."""
    return (merge(name, "") if name.startswith("LD_") else "") or environment[name]


class Launcher(ABC):
    """Reads and rewrites one launcher's command lines. Each `command` starts with the launcher."""

    @abstractmethod
    def start(
        self, program: Sequence[str], ranks: int, hosts: Sequence[str] = (), per_host: int = 1
    ) -> list[str]:
        """The launcher and options, without a program. Each of `hosts` gets `per_host` ranks in turn."""

    @abstractmethod
    def ranks(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        """How many ranks the command starts, or 0 if it does not say."""

    @abstractmethod
    def forward(
        self, command: Sequence[str], environment: dict[str, str], names: Sequence[str], merge: Merge
    ) -> list[str]:
        """Rewrites the command, or `environment`, so that the named variables reach every rank."""

    def settings(self, command: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
        """The variables that the ranks get from the command or the launcher's files, not the environment."""
        return {}

    def remote_shell(self, program: str) -> dict[str, str]:
        """The settings that make the launcher reach other hosts with this program, in place of ssh."""
        return {}

    def forward_unseen(self, variables: Mapping[str, str], program: str = "") -> dict[str, str]:
        """The settings that bring these variables to other hosts when a script calls this `program`."""
        return {}

    def obstacle_unseen(self, environment: Mapping[str, str]) -> str:
        """A setting of the user's that `forward_unseen` cannot get past, if there is one."""
        return ""
