"""The findings of an installation's last whole check, which `run` uses until the installation changes."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rmaguard.mpi.families import MPI_VARIABLES
from rmaguard.system.memo import digest, stamps_of
from rmaguard.system.paths import cache_root, caches_to_read, write_atomically

FORMAT = 1
CHOICE = "RMAGUARD_SAVED_CHECK"


@dataclass(frozen=True)
class SavedCheck:
    """The defects that a check showed or ruled out. `remark` says which check is used, or why none is."""

    remark: str
    shown: Collection[str] = ()
    ruled_out: Collection[str] = ()
    is_used: bool = False
    cured: Collection[str] = ()  # the defects whose automatic cures it saw work
    place: Path | None = None


def mpi_settings(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name.startswith(MPI_VARIABLES)}


def _place_for(launcher: Path, variant: str, cache: Path) -> Path:
    """The saved check's path. The glob also finds the longer names that earlier releases wrote."""
    name = digest(os.path.realpath(launcher), *filter(None, [variant]))
    return next(cache.glob(f"checks/{name}*.json"), cache / "checks" / f"{name}.json")


def save_check(
    launcher: Path,
    stamps: Mapping[str, str],
    shown: Iterable[str],
    ruled_out: Iterable[str],
    variant: str = "",
) -> Path:
    """Saves a check's findings. `stamps` describe the installation's files before the check began."""
    document = {
        "format": FORMAT,
        "date": time.strftime("%Y-%m-%d"),
        "files": stamps,
        "environment": mpi_settings(os.environ),
        "shown": sorted(shown),
        "ruled_out": sorted(ruled_out),
    }
    place = _place_for(launcher, variant, cache_root())
    place.parent.mkdir(exist_ok=True)
    write_atomically(place, json.dumps(document, indent=1) + "\n")
    return place


def save_cured(place: Path, cured: Iterable[str]) -> None:
    """Adds the defects whose automatic cures have worked to a saved check, once they have been tried."""
    document = {**json.loads(place.read_bytes()), "cured": sorted(cured)}
    write_atomically(place, json.dumps(document, indent=1) + "\n")


def read_saved_check(launcher: Path | None, environment: Mapping[str, str], variant: str = "") -> SavedCheck:
    chosen = environment.get(CHOICE, "").strip()
    if chosen.lower() == "none" or launcher is None:
        return SavedCheck("no saved check is used")
    places = (
        [Path(chosen)] if chosen else [_place_for(launcher, variant, cache) for cache in caches_to_read()]
    )
    place = next(filter(os.path.exists, reversed(places)), places[0])
    try:
        document = json.loads(place.read_bytes())
        if document["format"] != FORMAT:
            return SavedCheck(f"the saved check {place} has format {document['format']}, not {FORMAT}")
        for path, stamp in stamps_of(document["files"]).items():
            if stamp != document["files"][path]:
                return SavedCheck(f"the saved check is out of date, since {path} has changed")
        if not chosen and document["environment"] != mpi_settings(environment):
            return SavedCheck("the saved check was made with other MPI settings in the environment")
        return SavedCheck(
            f"a check of {document['date']} is saved",
            frozenset(document["shown"]),
            frozenset(document["ruled_out"]),
            is_used=True,
            cured=frozenset(document.get("cured", ())),
            place=place,
        )
    except FileNotFoundError:
        return SavedCheck(f"there is no {place}" if chosen else "no check of it is saved")
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return SavedCheck(f"the saved check {place} cannot be read")
