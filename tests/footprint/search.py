"""Runs generated programs unguarded, observed and guarded, and shrinks each that the guard has changed."""

import os
import random
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from declarations import fired_in, lasting, undeclared
from generator import Generator, Program
from metering import GUARDED, HERE, OBSERVED, UNGUARDED, build_meter, metered, under

from driving import execute

RIGHT = "right"
STOPPED = "a crash or a hang"
PATIENCE = 3  # seconds for a program that is not late, and five times that to confirm a hang
SHRINKING = 25  # seconds
# What the first and the second half of a program run under.
HANDOVERS = ((UNGUARDED, GUARDED), (GUARDED, UNGUARDED))
SHAREDFP = ("sm", "lockedfile", "individual")
FCOLL = ("vulcan", "dynamic", "dynamic_gen2", "individual")


@dataclass(frozen=True)
class World:
    """What the programs of one launch share."""

    ranks: int = 2
    settings: tuple = ()

    def __str__(self):
        return " ".join([f"{self.ranks} ranks", *map("=".join, self.settings)])


def random_world(chance, is_open_mpi):
    """MPICH's ranks spin while they wait, so it gets no more of them than two."""
    settings = {"WIDE_THREADS": chance.choice([None, None, None, "1"])}
    if is_open_mpi:
        settings["OMPI_MCA_io"] = chance.choice([None] * 5 + ["^ompio"])
        settings["OMPI_MCA_sharedfp"] = chance.choice([None] * 3 + [*SHAREDFP])
        settings["OMPI_MCA_fcoll"] = chance.choice([None] * 8 + [*FCOLL])
        settings["OMPI_MCA_fs_ufs_lock_algorithm"] = chance.choice([None] * 8 + ["2", "3"])
    ranks = chance.choice([2, 3, 3, 4] if is_open_mpi else [1, 2, 2, 2, 2])
    return World(ranks, tuple((name, value) for name, value in settings.items() if value))


@dataclass(frozen=True)
class Finding:
    mode: object  # one mode, or one for each half of the program
    kind: str
    sentence: str
    fired: tuple
    world: World
    program: Program

    def is_like(self, earlier):
        """Whether it has all that an earlier one needs: its mends, or where none is known, its words."""
        needs = (set(one.fired) or one.program.words for one in (self, earlier))
        return (self.mode, self.kind) == (earlier.mode, earlier.kind) and next(needs) >= next(needs)

    def __str__(self):
        mode = self.mode if isinstance(self.mode, str) else ", and then ".join(self.mode)
        fired = f" Fired: {', '.join(self.fired)}." if self.fired else ""
        return f"HARM, {mode}: {self.sentence}.{fired}\n# {self.world}\n{self.program}"


def parse_finding(text):
    """The world and the program of a finding as it is printed."""
    found = re.search(r"(?ms)^\W*# (\d+) ranks([^\n]*)\n(\s*program .*?)^\s*end\b", text)
    if found is None:
        raise ValueError("it has no line `# N ranks`, with a program below that ends in `end`")
    head, *steps = (line.split() for line in found[3].splitlines() if line.strip())
    number = next((int(word[7:]) for word in head if word.startswith("number=")), 0)
    head = [word for word in head if not word.startswith("number=")]
    settings = tuple(tuple(word.split("=", 1)) for word in found[2].split())
    return World(int(found[1]), settings), Program(number, tuple(map(tuple, (head, *steps))))


class Search:
    def __init__(self, build, guard, scratch, storage, with_time=False):
        self._build, self._guard, self._storage, self._with_time = build, guard, storage, with_time
        self._meter, self._wide = build_meter(scratch), Path(scratch, "wide")
        subprocess.run(
            [*build.compiler(HERE / "wide.c", "-O1", "-w", "-pthread"), "-o", self._wide], check=True
        )
        self._settings = {**build.settings(), "OMPI_MCA_odls_base_sigkill_timeout": "0"}
        self._launcher = build.launch(1)[:-1]
        self._findings = []
        self.programs = self.compared = 0
        self.fired = set()

    def _launch(self, world, programs, mode, folder, patience, *half):
        Path(folder, "programs").write_text("".join(map(str, programs)))
        seconds = int(patience + max(program.delay for program in programs))
        rank = under(self._meter, self._wide, "programs", seconds, *half)
        job = ["timeout", "-k", "2", seconds * len(programs) + 30, *self._launcher, world.ranks, *rank]
        with metered(self._guard.libraries) as (settings, counts):
            # Unguarded, all files of one name on the node share a semaphore.
            settings.update(self._settings, WIDE_NAME=Path(folder).name, **dict(world.settings))
            done = execute(
                *self._guard.prefix(mode, folder), *job, env=settings, cwd=folder, stdin=subprocess.DEVNULL
            )
            stretches = counts()
        results = {}
        for program in programs:
            said = re.findall(rf"rank \d+: program {program.number}: (.*)", done.stdout)
            if len(said) < world.ranks or f"program {program.number}" not in stretches:
                return {**results, program: (STOPPED, None)}
            results[program] = (
                min(set(said) - {RIGHT}, default=RIGHT),
                stretches[f"program {program.number}"],
            )
        return results

    def run(self, world, programs, mode, patience=PATIENCE):
        """Each program's outcome and counts. The job starts again behind one that has stopped it."""
        results = {}
        while left := [program for program in programs if program not in results]:
            with tempfile.TemporaryDirectory(prefix="wide", dir=self._storage) as folder:
                if isinstance(mode, str):
                    results.update(self._launch(world, left, mode, folder, patience))
                    continue
                first = self._launch(world, left, mode[0], folder, patience, "first")
                results.update({program: result for program, result in first.items() if result[0] != RIGHT})
                if written := [program for program in first if program not in results]:
                    results.update(self._launch(world, written, mode[1], folder, patience, "second"))
        return results

    def _differences(self, bare, result, mode):
        if result[0] != RIGHT:
            return {result[0].partition(",")[0]: f"right unguarded, and now {result[0]}"}
        return undeclared([bare[1]], [result[1]], mode, self._with_time) if isinstance(mode, str) else {}

    def _lasts(self, finding):
        """Whether it shows again alone, in a program that is right unguarded time after time."""
        world, program, mode = finding.world, finding.program, finding.mode

        def measure(mode):
            outcome, counts = self.run(world, [program], mode)[program]
            return counts if outcome == RIGHT else None

        if (bare := measure(UNGUARDED)) is None:
            return False
        if finding.kind in bare:
            first = measure(mode)
            return first is not None and finding.kind in lasting(measure, mode, bare, first, self._with_time)
        # A race of the library's own may show in one run of ten, and only at the start of a job.
        runs = range(1 if program.delay > 1 else 30)
        again = (self.run(world, [program], mode, 5 * PATIENCE)[program][0] for _ in runs[:4])
        return any(outcome != RIGHT for outcome in again) and all(
            measure(UNGUARDED) is not None for _ in runs
        )

    def _shrunk(self, finding):
        deadline, tried = time.monotonic() + SHRINKING, 0
        while time.monotonic() < deadline and (rest := [*finding.program.simpler()][tried : tried + 4]):
            candidates = [replace(program, number=number) for number, program in enumerate(rest)]
            bare = self.run(finding.world, candidates, UNGUARDED)
            right = [program for program in candidates if bare[program][0] == RIGHT]
            results = self.run(finding.world, right, finding.mode)
            for program in right:
                found = self._differences(bare[program], results[program], finding.mode)
                if finding.kind in found:
                    tried += candidates.index(program) - len(rest)
                    fired = tuple(fired_in(results[program][1] or {}))
                    finding = replace(finding, program=program, sentence=found[finding.kind], fired=fired)
                    break
            tried += len(rest)
        return finding

    def compare(self, world, programs, shrinks=False):
        """Yields a finding for each new kind of difference."""
        bare = self.run(world, programs, UNGUARDED)
        right = [program for program in programs if bare[program][0] == RIGHT]
        self.programs, self.compared = self.programs + len(programs), self.compared + len(right)
        for mode in (OBSERVED, GUARDED, *HANDOVERS):
            chosen = [program for program in right if isinstance(mode, str) or program.has_handover]
            for program, result in self.run(world, chosen, mode).items():
                fired = tuple(fired_in(result[1] or {}))
                self.fired.update(fired)
                for kind, sentence in self._differences(bare[program], result, mode).items():
                    finding = Finding(mode, kind, sentence, fired, world, program)
                    if not any(finding.is_like(other) for other in self._findings) and self._lasts(finding):
                        self._findings.append(self._shrunk(finding) if shrinks else finding)
                        yield self._findings[-1]

    def batch(self, seed, number, size, scale):
        world = random_world(random.Random(f"{seed} {number}"), "openmpi" in self._build.name)
        numbers, has_threads = (
            range(number * size, (number + 1) * size),
            "WIDE_THREADS" in dict(world.settings),
        )
        return world, [Generator(seed, each, scale, has_threads).program() for each in numbers]


def default_storage():
    """A sync costs nothing there."""
    return "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
