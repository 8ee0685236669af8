#!/usr/bin/env python3
"""What the guard costs: guarded against unguarded, in turns, in one run.

It needs valgrind and strace.
"""

from __future__ import annotations

import argparse
import math
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "scripts"))

from rmaguard.mpi.families.family import LOOPBACK  # noqa: E402
from rmaguard.mpi.installation import Installation, find_installation  # noqa: E402
from rmaguard.system.paths import temporary_root  # noqa: E402

CALLS = 5000  # as in call_counts.c
ROUNDS = 21
STUDENTS_T = 2.086  # for 95%, with 20 degrees of freedom
WAITS = "poll|ppoll|epoll_wait|futex|sched_yield|nanosleep|clock_nanosleep|read|write"
NO_YIELD = {"OMPI_MCA_mpi_yield_when_idle": "0"}  # Each of the two ranks has a core.
Settings = Mapping[str, str]


def ratio(after: Sequence[float], before: Sequence[float]) -> str:
    """The geometric mean of the rounds' ratios, and its 95% confidence interval."""
    logs = [math.log(a / b) for a, b in zip(after, before)]
    mean, margin = statistics.mean(logs), STUDENTS_T * statistics.stdev(logs) / math.sqrt(len(logs))
    return f"{math.exp(mean):.3f} ({math.exp(mean - margin):.3f} to {math.exp(mean + margin):.3f})"


class Bench:
    def __init__(self, installation: Installation, directory: Path, options: argparse.Namespace) -> None:
        self.installation, self.directory, self.options = installation, directory, options
        self.run = [sys.executable, str(ROOT / "rmaguard"), "run", "--mpi", str(installation.wrapper), "--"]
        self.base = {**installation.family.test_settings(installation.release), "TMPDIR": str(directory)}
        self.base.update(installation.family.configuration_named(options.configuration).settings)
        if options.hosts:
            self.base = {name: value for name, value in self.base.items() if value != LOOPBACK}
        self.base.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(directory / "bytecode"))
        self.program = self.compiled("call_counts")
        applied = self.output([*self.run, "env", "-0"], {}).split("\0")
        self.guard = dict(entry.partition("=")[::2] for entry in applied if entry)
        self.observer = {"LD_PRELOAD": self.guard["LD_PRELOAD"], "RMAGUARD_OBSERVE": "1"}
        self.sides: Sequence[Settings] = ({}, self.guard)

    def output(self, command: Sequence[str], settings: Settings) -> str:
        environment = {**os.environ, **self.base, **settings}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
        return done.stdout

    def job(self, *arguments: str, ranks: int = 2, tool: Sequence[str] = ()) -> list[str]:
        """Only rank 0 runs under the tool."""
        launcher = self.installation.start(ranks)[:-1]
        program = [self.program, *arguments]
        return [*launcher, "1", *tool, *program, ":", "-n", str(ranks - 1), *program]

    def instructions(self) -> None:
        def counts(settings: Settings) -> dict[str, float]:
            tool = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={self.directory}/counts"]
            self.output(self.job("instructions", self.options.only, tool=tool), settings)
            dumps = [path.read_text() for path in self.directory.glob("counts.*")]
            pairs = (re.findall(r"(?s)Client Request: (\S+).*?summary: (\d+)", dump)[0] for dump in dumps)
            return {name: int(total) / CALLS for name, total in sorted(pairs)}

        before, after = counts({}), counts(self.guard)
        observed = counts(self.observer)
        for name in before:
            added = (
                f"{after[name] - before[name]:+.0f} guarded, {observed[name] - before[name]:+.0f} observed"
            )
            print(f"{name:<28}{before[name]:8.0f} instructions, {added}")
        for name in ("unlink", "mkdir"):
            job = self.job("instructions", name, tool=self._strace())
            traces = (self._traced(job, settings) for settings in self.sides)
            few, more = (len(re.findall(rf"(?m)^(?!(?:{WAITS})\()\w+\(", trace)) for trace in traces)
            print(f"system calls added to each {name}: {(more - few) / (2 * CALLS):.2f}")

    def compiled(self, name: str) -> str:
        wrapper, program = self.installation.wrapper, str(self.directory / name)
        flags = ["-O2", "-o", program, "-ldl", f"-Wl,-rpath,{wrapper.parents[1]}/lib"]
        self.output(
            [str(wrapper), str(ROOT / f"bench/{name}.c"), *flags], {"OMPI_CC": "cc", "MPICH_CC": "cc"}
        )
        return program

    def times(self) -> None:
        """Both ways take turns inside one job, so the settings that `run` makes are in both."""
        ranks = self.options.ranks
        launch = self.installation.start(ranks, self.options.hosts.split(",") if self.options.hosts else [])
        job = [*self.run, *launch, self.compiled("call_cost"), str(ROUNDS), self.options.only]
        rounds: dict[str, list[tuple[float, float]]] = {}
        output = self.output(job, NO_YIELD if ranks == 2 else {})
        for name, bare, guarded in re.findall(r"(?m)^(\w+/\w+) (\S+) (\S+)$", output):
            rounds.setdefault(name, []).append((float(bare), float(guarded)))
        for name, pairs in sorted(rounds.items()):
            bare, guarded = zip(*pairs)
            print(f"{name:<28}{statistics.median(bare) * 1e9:9.0f} ns; guarded {ratio(guarded, bare)}")

    def launch(self) -> None:
        def seconds(command: Sequence[str], settings: Settings) -> float:
            start = time.monotonic()
            self.output(command, settings)
            return time.monotonic() - start

        job = self.job("empty", ranks=4)
        rounds = [
            (seconds(job, {}), seconds(job, self.guard), seconds([*self.run, "true"], {}))
            for _ in range(ROUNDS)
        ]
        bare, preloaded, alone = zip(*rounds)
        print(f"an empty job of 4 ranks: {statistics.median(bare):.3f} s; preloaded {ratio(preloaded, bare)}")
        print(f"`run` itself: {statistics.median(alone) * 1000:.0f} ms")

    def memory(self) -> None:
        (_, bare), (own, guarded) = (self.output(self.job("windows"), s).split() for s in self.sides)
        print(f"resident in the two libraries: {own} KiB")
        print(f"growth over 100,000 windows: {guarded} KiB guarded, {bare} KiB bare")
        bare, observed = (
            self.output(self.job("calls"), s).split()[1] for s in (self.sides[0], self.observer)
        )
        print(f"growth over a million counted calls: {observed} KiB observed, {bare} KiB bare")

    def nwchem(self) -> None:
        """The time of the whole job, under what `run --observe` gives it."""
        job = [*self.installation.start(2), f"nwchem.{self.installation.release.family}", "water.nw"]
        water = (ROOT / "tests/programs/languages/water.nw").read_text()
        (self.directory / "water.nw").write_text(water.replace("6-31g*", "aug-cc-pvtz"))

        def seconds(settings: Settings) -> float:
            start = time.monotonic()
            self.output(
                ["env", "-C", str(self.directory), *job], {**settings, **NO_YIELD, "OMP_NUM_THREADS": "1"}
            )
            return time.monotonic() - start

        bare, observed = zip(*((seconds({}), seconds(self.observer)) for _ in range(ROUNDS)))
        print(f"NWChem: {statistics.median(bare):.1f} s; observed {ratio(observed, bare)}")

    def _strace(self) -> list[str]:
        return ["strace", "-o", str(self.directory / "trace")]

    def _traced(self, job: Sequence[str], settings: Settings) -> str:
        self.output(job, settings)
        return (self.directory / "trace").read_text()

    def teardown(self) -> None:
        """Counts the kinds of call that the shim makes. How long MPI waits varies from run to run."""
        for ranks in (4, 16, 64):
            job = self.job("empty", ranks=ranks, tool=self._strace())
            traces = (self._traced(job, s).partition("teardown begins")[2] for s in self.sides)
            bare, guarded = (
                len(re.findall(r"(?m)^(flock|\w*stat\w*|open\w*|unlink\w*|close)\(", t)) for t in traces
            )
            print(f"teardown of {ranks} ranks: {bare} calls on files in rank 0, {guarded - bare:+} guarded")

    def writes(self) -> None:
        """To the page cache, where the guard's share is largest. Both ways take turns inside one job."""
        launch = self.installation.start(2)
        job = [*launch, self.compiled("write_cost")]
        sizes = (8, 1 << 16, 1 << 20, 1 << 24)
        calls = [(kind, size) for kind in ("independent", "collective") for size in sizes]
        calls += [
            (kind, size) for kind in ("beside_strided", "read", "collective_read") for size in (8, 1 << 20)
        ]
        calls += [("with_gaps", 1 << 12), ("slabs_with_gaps", 1 << 19), ("slabs_with_gaps", 10 << 19)]
        calls += [(kind, 8) for kind in ("open", "sync", "close")]
        for kind, size in (call for call in calls if self.options.only in call[0]):
            arguments = [str((self.options.io_dir or self.directory) / "file"), kind, str(size), str(ROUNDS)]
            lines = self.output([*job, *arguments], {**self.guard, **NO_YIELD}).splitlines()
            bare, guarded = zip(*(map(float, line.split()) for line in lines))
            more = (statistics.median(guarded) - statistics.median(bare)) * 1e6
            print(f"{kind}, with {size} bytes: {ratio(guarded, bare)} times as long, {more:+.2f} µs")


PARTS = ("instructions", "times", "launch", "memory", "teardown", "writes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mpi")
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}; or nwchem")
    parser.add_argument("--configuration", default="default", help="as for `rmaguard check`")
    parser.add_argument("--hosts", default="", help="for times: two hosts, separated by a comma")
    parser.add_argument("--ranks", type=int, default=2, help="for times: more than 2 crowd the node")
    parser.add_argument("--io-dir", type=Path, help="for writes: a folder on other storage")
    parser.add_argument(
        "--only", default="", help="for instructions, times and writes: a piece of a call's name"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PARTS, "nwchem"}:
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory(dir=temporary_root(os.environ)) as directory:
        bench = Bench(find_installation(options.mpi), Path(directory), options)
        print(bench.installation.release)
        for part in options.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
