"""rmaguard explore"""

from __future__ import annotations

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.checking.placement import parse_placement, premises
from rmaguard.checking.plan import Setup
from rmaguard.checking.progress import Progress
from rmaguard.checking.testbed import Testbed
from rmaguard.checking.user_settings import parse_settings
from rmaguard.exploring.campaign import Campaign, Discovery
from rmaguard.exploring.comparison import Comparison
from rmaguard.exploring.explorer import Explorer
from rmaguard.mpi.builds import build_explorer
from rmaguard.mpi.installation import find_installation
from rmaguard.results.exit_status import exit_status
from rmaguard.results.findings import group_by_cause
from rmaguard.results.result_file import (
    BEYOND_SIMULATION,
    RESULT_FORMAT,
    mpi_fields,
    result_fields,
    write_document,
)
from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import deferred_signals
from rmaguard.system.paths import require_writable, temporary_root
from rmaguard.system.terminal import paragraph, show

LARGEST_PROGRAM = 1 << 20
MOST_RANKS = 16


def _describe(discovery: Discovery) -> str:
    result, indent = discovery.result, " " * 6
    name = result.defect or ("harmed by the guard" if result.harmed else "not in the catalogue")
    lines = [f"{result.verdict.upper():<5} {name}   {result.symptom}   after {discovery.seconds:.0f} s"]
    lines += [paragraph(text[:400], indent) for text in (result.detail, "; ".join(result.evidence)) if text]
    if discovery.program:
        files = (path for path in (discovery.program, discovery.program.with_suffix(".c")) if path.exists())
        lines.append(indent + "  ".join(map(str, files)))
    return "\n".join(lines)


def _replay(campaign: Campaign, path: Path) -> None:
    if not path.is_file() or path.stat().st_size > LARGEST_PROGRAM:
        raise Refusal(f"{path} is no file of at most 1 MiB")
    try:
        campaign.replay(path)
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None


def _report(campaign: Campaign, closing: str) -> Sequence[Discovery]:
    found = list(campaign.discoveries.values())
    order = [
        finding.example.cause for finding in group_by_cause([d.result for d in found], campaign.catalogue)
    ]
    found.sort(
        key=lambda discovery: (discovery.result.defect is not None, order.index(discovery.result.cause))
    )
    show("\n\n".join(["", *(list(map(_describe, found)) or ["No defect found."]), closing])[1:], sys.stdout)
    return found


def _kind_of_programs(options: Namespace) -> list[str]:
    on_files = options.files or options.io_dir is not None
    return ["threads"] * options.threads + (["files"] if on_files else ["busy"] * options.compare)


def main(options: Namespace) -> int:
    if options.ranks and options.ranks > MOST_RANKS:
        raise Refusal(f"--ranks is at most {MOST_RANKS}")
    kind = _kind_of_programs(options)
    require_writable(
        options.json, None if options.replay else options.out / "x" if options.out.is_dir() else None
    )
    if options.out.exists() and not options.out.is_dir():
        raise Refusal(f"--out {options.out} is no directory")
    catalogue, settings = load_catalogue(), parse_settings(options.env)
    installation = find_installation(options.mpi)
    placement, family = parse_placement(None, None, options.simulate_hosts), installation.family
    known = placement.configurations(
        installation, family.configurations(family.describe(installation.wrapper))
    )
    configuration = next((one for one in known if one.name.split() == options.configuration.split()), None)
    if configuration is None:
        raise Refusal(
            f"--configuration {options.configuration!r} is none of: {', '.join(one.name for one in known)}"
        )
    seed = int.from_bytes(os.urandom(3), "big") if options.seed is None else options.seed
    say, setup = Progress(sys.stderr).say, Setup(configuration, options.guarded)

    with (
        deferred_signals(),
        tempfile.TemporaryDirectory(prefix="rmaguard-", dir=temporary_root(os.environ)) as scratch,
        premises(placement, options.io_dir, Path(scratch), options.replay, installation.launcher) as (
            folder,
            simulation,
        ),
    ):
        testbed = Testbed(
            installation,
            build_explorer(installation, say),
            catalogue,
            settings,
            io_directory=folder,
            placement=placement,
            simulation=simulation,
        )
        explorer = Explorer(testbed, setup, kind)
        names = [] if options.without_catalogue else catalogue
        everything = {**settings, **configuration.settings}
        parts = (explorer, setup, installation.release, everything, names, Path(scratch), options.out, say)
        guarded = Explorer(testbed, Setup(configuration, guarded=True), kind)
        campaign = Comparison(guarded, *parts) if options.compare else Campaign(*parts)
        try:
            if options.replay:
                _replay(campaign, options.replay)
            else:
                how = f"{setup}, unguarded and guarded" if options.compare else setup
                say(f"Exploring {installation.release} [{how}] with --seed {seed}")
                campaign.search(seed, options.seconds, [options.ranks] if options.ranks else [2, 4, 2, 3])
        finally:
            if campaign.programs:
                where = f" on {len(placement.hosts)} simulated hosts" if simulation else ""
                launches = explorer.launches + guarded.launches
                work = f"{campaign.programs} programs, {launches} launches, {campaign.seconds:.0f} s"
                found = _report(
                    campaign,
                    f"{installation.release}{where}: {work}{'' if options.replay else f', --seed {seed}'}",
                )
                if simulation:
                    show(paragraph(BEYOND_SIMULATION), sys.stdout)
                if options.json:
                    results = [{**result_fields(d.result), "seconds": round(d.seconds, 1)} for d in found]
                    fields = {
                        "seed": seed,
                        "programs": campaign.programs,
                        "results": results,
                        "simulated": bool(simulation),
                    }
                    write_document(
                        options.json, {"format": RESULT_FORMAT, "mpi": mpi_fields(installation), **fields}
                    )
    return exit_status(
        [discovery.result for discovery in campaign.discoveries.values()], options.fail_on, catalogue
    )
