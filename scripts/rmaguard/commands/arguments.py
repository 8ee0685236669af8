"""The grammar of the command line."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from rmaguard import VERSION


def word(typed: str) -> str:
    return typed.strip().lower()


def positive(typed: str) -> int:
    if not typed.strip().isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number above 0")
    return int(typed)


def whole(typed: str) -> int:
    if not typed.strip().isdecimal() or int(typed) >= 1 << 63:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number below 2**63")
    return int(typed)


def size(typed: str) -> int:
    from rmaguard.system.sizes import parse_size

    try:
        return parse_size(typed)
    except ValueError as problem:
        raise argparse.ArgumentTypeError(str(problem)) from None


def add_suite_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", metavar="REGEX", help="the cases whose names match, or those of one defect")
    parser.add_argument(
        "--env", metavar="NAME=VALUE", action="append", default=[], help="set in every rank; repeatable"
    )
    parser.add_argument("--full", action="store_true", help="also the slow cases, and every configuration")
    parser.add_argument("--jobs", metavar="N", type=positive, help="launches at a time")


def add_fail_on(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on",
        type=word,
        choices=("any", "new", "none"),
        default="any",
        help="which findings count as failures; new forgives catalogued defects (default: any)",
    )


def add_simulation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--simulate-hosts",
        metavar="N",
        type=whole,
        nargs="?",
        const=3,
        help="spread the ranks over N hosts made of namespaces (default: 3)",
    )


def add_explorer_options(explore: argparse.ArgumentParser) -> None:
    explore.add_argument("--env", metavar="NAME=VALUE", action="append", default=[], help="set in every rank")
    explore.add_argument("--configuration", metavar="NAME", type=word, default="default", help="as osc=ucx")
    explore.add_argument("--seconds", metavar="N", type=positive, default=60, help="default: 60")
    explore.add_argument("--seed", metavar="N", type=whole, help="default: a random one, which is printed")
    explore.add_argument("--ranks", metavar="N", type=positive, help="default: 2, 4, 2 and 3 in turn")
    explore.add_argument("--files", action="store_true", help="search MPI-IO, in place of windows")
    explore.add_argument(
        "--io-dir", metavar="DIR", type=Path, help="the same, in a fresh folder of this directory"
    )
    add_simulation(explore)
    explore.add_argument(
        "--threads", action="store_true", help="let two threads of a rank use each window or file"
    )
    guard = explore.add_mutually_exclusive_group()
    guard.add_argument("--guarded", action="store_true", help="under what run applies")
    guard.add_argument("--compare", action="store_true", help="run each program unguarded and guarded")
    explore.add_argument(
        "--out", metavar="DIR", type=Path, default=Path("explored"), help="default: explored"
    )
    explore.add_argument("--json", metavar="FILE", type=Path, help="write the findings as JSON")
    explore.add_argument(
        "--replay", metavar="FILE", type=Path, help="run a saved program, and search no further"
    )
    explore.add_argument("--without-catalogue", action="store_true", help="take every failure for a new one")
    add_fail_on(explore)


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the results as JSON")
    parser.add_argument("--junit", metavar="FILE", type=Path, help="write them as JUnit XML")
    parser.add_argument("--html", metavar="FILE", type=Path, help="write them as one HTML page")
    add_fail_on(parser)


def add_check_options(parser: argparse.ArgumentParser) -> None:
    add_suite_options(parser)
    add_report_options(parser)
    parser.add_argument(
        "--configuration", metavar="NAME", type=word, help="only this one, as default or osc=ucx"
    )
    parser.add_argument("--accept", metavar="FILE", type=Path, help="the failures that the site accepts")
    parser.add_argument("--launcher", metavar="COMMAND", help="srun, or a command with {ranks} in it")
    parser.add_argument("--hosts", metavar="A,B", help="spread the ranks over these; for srun also a number")
    add_simulation(parser)
    building = parser.add_mutually_exclusive_group()
    building.add_argument("--build-only", action="store_true", help="build, and start no job")
    building.add_argument("--no-build", action="store_true", help="run what --build-only has built")


def add_selection_options(parser: argparse.ArgumentParser) -> None:
    for option, purpose in (("--only", "apply only"), ("--without", "leave out")):
        purpose += " the cures of these defects or mends, separated by commas"
        parser.add_argument(option, metavar="NAMES", action="append", default=[], help=purpose)


def overridden(arguments: Sequence[str], options: argparse.Namespace) -> list[str]:
    """The options that were given several times, although they keep only their last value."""
    own = arguments[: len(arguments) - len(getattr(options, "job", ()))]
    given = [typed.partition("=")[0] for typed in own if typed.startswith("--")]
    values = {
        name: getattr(options, name[2:].replace("-", "_"), None) for name in given if given.count(name) > 1
    }
    return [name for name, value in values.items() if value and not isinstance(value, (list, bool))]


def add_build_options(parser: argparse.ArgumentParser, needs_source: bool = False) -> None:
    parser.add_argument(
        "--source",
        metavar="X",
        required=needs_source,
        help="a source tree, a tarball, debian, or debian:SUITE",
    )
    parser.add_argument(
        "--configure", metavar="ARGUMENTS", action="append", default=[], help="as in --configure='--with-ucx'"
    )
    parser.add_argument("--whole", action="store_true", help="build the whole MPI, and not only components")
    parser.set_defaults(before=None, after=None)
    if not needs_source:
        parser.add_argument("--before", metavar="PREFIX", help="an existing build without the patch")
        parser.add_argument("--after", metavar="PREFIX", help="an existing build with the patch")
    add_simulation(parser)


def add_export_options(export: argparse.ArgumentParser) -> None:
    export.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("rmaguard-patches"),
        help="a new folder (default: %(default)s)",
    )
    export.add_argument(
        "--validate",
        action="store_true",
        help="build them, run the cases, and leave out each patch that fails",
    )
    add_build_options(export, needs_source=True)
    add_suite_options(export)


def add_preparation_options(prepare: argparse.ArgumentParser) -> None:
    prepare.add_argument("defect", metavar="DEFECT", help="as `rmaguard explain` lists them")
    prepare.add_argument("--out", metavar="DIR", type=Path, help="a new folder (default: the defect's name)")
    patch = prepare.add_mutually_exclusive_group()
    patch.add_argument(
        "--patch",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="in place of the project's own; repeatable",
    )
    patch.add_argument("--no-patch", action="store_true", help="only report the defect of the installed MPI")
    prepare.add_argument("--reproducer", metavar="FILE", type=Path, help="a C file, such as explore writes")
    add_build_options(prepare)
    add_suite_options(prepare)


def add_validation_options(validate: argparse.ArgumentParser) -> None:
    validate.add_argument(
        "patches", nargs="*", metavar="PATCH", type=Path, help="a file, or a folder of them"
    )
    validate.add_argument(
        "--expect", metavar="DEFECT", action="append", default=[], help="what the patch fixes; repeatable"
    )
    validate.add_argument(
        "--allow-no-fix", action="store_true", help="if it names no defect, ask only that nothing regresses"
    )
    add_build_options(validate)
    validate.add_argument(
        "--markdown", metavar="FILE", type=Path, help="write the summary for a pull request"
    )
    validate.add_argument("--json", metavar="FILE", type=Path, help="write the results as JSON")
    add_suite_options(validate)


def add_deployment_options(deploy: argparse.ArgumentParser) -> None:
    deploy.add_argument(
        "prefix", type=Path, metavar="PREFIX", help="a folder of its own, which all nodes see"
    )
    deploy.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="as for matrix; default: all found"
    )
    deploy.add_argument("--mpi", dest="mpis", metavar="X", action="append", default=[], help="repeatable")
    deploy.add_argument("--mode", type=word, choices=("observe", "guard"), help="at first: observe")
    deploy.add_argument("--policy", metavar="FILE", type=Path, help="in place of PREFIX/policy")
    deploy.add_argument("--records", metavar="DIR", type=Path, help="at first: PREFIX/records")
    deploy.add_argument("--readers", metavar="GROUP", type=str.strip, help="may read every user's records")
    deploy.add_argument(
        "--check",
        dest="checks",
        action=argparse.BooleanOptionalAction,
        help="at first, each new MPI is checked",
    )


def add_jobs_options(jobs: argparse.ArgumentParser) -> None:
    jobs.add_argument("places", nargs="*", type=Path, metavar="PREFIX", help="or folders or files of records")
    jobs.add_argument("--month", metavar="YYYY-MM", type=word, help="or last, or all; default: this one")
    jobs.add_argument("--json", metavar="FILE", type=Path, help="write the sums as JSON")
    jobs.add_argument("--html", metavar="FILE", type=Path, help="write them as one HTML page")
    jobs.add_argument("--list", action="store_true", help="print each job's record, as a line of JSON")


def build_parsers() -> dict[tuple[str, ...], argparse.ArgumentParser]:
    """The parser of each public command, keyed by its words. The top-level parser has the key ()."""
    parser = argparse.ArgumentParser(
        prog="rmaguard",
        description="Find the one-sided, shared-memory and shutdown defects of an MPI, and mend them.",
        allow_abbrev=False,
    )
    mpi_help = "a prefix, a compiler wrapper such as mpicc.mpich, or a libmpi (default: the MPI on PATH)"
    parser.add_argument("--mpi", metavar="X", help=mpi_help)
    parser.add_argument("--version", action="version", version=f"rmaguard {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    parsers: dict[tuple[str, ...], argparse.ArgumentParser] = {(): parser}

    def command(name: str, purpose: str, takes_one_mpi: bool = True) -> argparse.ArgumentParser:
        added = parsers[name,] = commands.add_parser(
            name, help=purpose, description=purpose, allow_abbrev=False
        )
        if takes_one_mpi:
            added.add_argument("--mpi", metavar="X", default=argparse.SUPPRESS, help=mpi_help)
        added.add_argument(
            "--defects", metavar="DIR", action="append", help="a folder of the site's own defect files"
        )
        return added

    check = command("check", "build the cases for an MPI, run them, try the cures, and report")
    add_check_options(check)
    check.add_argument(
        "--verbose", action="store_true", help="every finding in detail, on however many screens"
    )
    check.add_argument(
        "--quick", action="store_true", help="a first answer: few cases, unguarded, no cure tried"
    )
    check.add_argument("--hdf5", metavar="PREFIX", type=Path, help="a parallel HDF5 (default: the MPI's own)")
    check.add_argument(
        "--io-dir", metavar="DIR", type=Path, help="run the cases of io/ in a fresh folder of this directory"
    )
    check.add_argument("--list", action="store_true", help="print the names of the cases, and run none")
    check.add_argument(
        "--bisect", metavar="DEFECT", help="exit 1 if it shows, 0 if not, 125 if it cannot tell"
    )

    matrix = command("matrix", "check many installations, each in a clean environment", takes_one_mpi=False)
    matrix.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="TOML; without it or --mpi, all found"
    )
    matrix.add_argument("--mpi", dest="mpis", metavar="X", action="append", default=[], help="repeatable")
    add_check_options(matrix)
    matrix.add_argument("--out", metavar="DIR", type=Path, help="for each one's result file and log")
    matrix.add_argument("--list", action="store_true", help="print the installations, and check none")
    matrix.add_argument("--restart", action="store_true", help="do not resume an interrupted run")

    add_deployment_options(command("deploy", "check, build and write a module for each MPI of a site", False))
    stale = command("stale", "exit 1 if a deployed module no longer fits its MPI", False)
    stale.add_argument("prefix", type=Path, metavar="PREFIX")
    undeploy = command("undeploy", "take a deployment away", False)
    undeploy.add_argument("prefix", type=Path, metavar="PREFIX")
    undeploy.add_argument("--force", action="store_true", help="even if a job may still be running")
    undeploy.add_argument("--with-records", action="store_true", help="remove the records of jobs too")
    add_jobs_options(command("jobs", "sum up the records of a month's jobs", False))

    report = command("report", "show saved results, or write them in another form")
    report.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="or folders; default: the last check"
    )
    add_report_options(report)
    form = report.add_mutually_exclusive_group()
    form.add_argument("--markdown", action="store_true", help="print the grid as a Markdown table")
    form.add_argument("--verbose", action="store_true", help="every finding in detail")

    diff = command("diff", "list what was fixed, what broke and what is no longer tested")
    diff.add_argument("old", metavar="OLD", type=Path)
    diff.add_argument("new", metavar="NEW", type=Path)

    patch = command(
        "patch", "export patches for a site's build, validate any patch, or prepare a report for upstream"
    )
    actions = patch.add_subparsers(dest="action", metavar="ACTION", required=True)
    purpose = "the project's patches, with their defects"
    parsers["patch", "list"] = actions.add_parser("list", help=purpose, description=purpose)
    for action, purpose, add_options in (
        (
            "validate",
            "run the cases without and with a patch: is its defect fixed, and nothing else broken?",
            add_validation_options,
        ),
        (
            "prepare",
            "write what upstream asks for about a defect: report, C file, patch and validation",
            add_preparation_options,
        ),
        (
            "export",
            "write the patches that a source needs, for EasyBuild, Spack or quilt",
            add_export_options,
        ),
    ):
        own = actions.add_parser(action, help=purpose, description=purpose, allow_abbrev=False)
        own.add_argument("--mpi", metavar="X", default=argparse.SUPPRESS, help=mpi_help)
        add_options(own)
        parsers["patch", action] = own

    add_explorer_options(command("explore", "search for unknown defects with random programs"))

    run = command("run", "run a job under the shim and the settings that its MPI needs")
    observe_help = "change nothing, and count the calls that meet a defect of this MPI"
    run.add_argument("--dry-run", action="store_true", help="show what would be applied and why; run nothing")
    mode = run.add_mutually_exclusive_group()
    mode.add_argument("--require-guard", action="store_true", help="exit 125 if any rank ran unguarded")
    mode.add_argument("--observe", action="store_true", help=observe_help)
    add_selection_options(run)
    run.add_argument("--json", metavar="FILE", type=Path, help="write the report of --observe as JSON")
    run.add_argument(
        "job", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="as in: -- mpirun -n 8 ./app"
    )

    env = command("env", "print what run applies, as shell exports or as a modulefile")
    env.add_argument("--format", type=word, choices=("sh", "lua", "tcl"), default="sh", help="default: sh")
    env.add_argument(
        "--mpi-module",
        metavar="NAME",
        type=str.strip,
        help="the module that the modulefile requires (default: the loaded one of this MPI)",
    )
    env.add_argument("--observe", action="store_true", help=observe_help)
    add_selection_options(env)

    explain = command("explain", "give a defect's cause and cure, by its name or from a job's output")
    subject = explain.add_mutually_exclusive_group()
    subject.add_argument(
        "defect", nargs="?", metavar="NAME", help="of a defect or a mend; without one, list them"
    )
    subject.add_argument(
        "--log",
        metavar="FILE",
        nargs="+",
        action="extend",
        help="the output of jobs, or - for standard input",
    )
    explain.add_argument("--bug-report", action="store_true", help="write a report for upstream, in Markdown")
    explain.add_argument(
        "--results", metavar="FILE", type=Path, help="for the report (default: the last check)"
    )

    doctor = command("doctor", "check this node's room, limits and leftovers for a job, and give the cures")
    doctor.add_argument("--ranks-per-node", metavar="N", type=positive, help="default: one per core")
    doctor.add_argument(
        "--window-size", metavar="SIZE", type=size, default=0, help="of all of one rank's windows, as in 512M"
    )

    doctor.add_argument("--io-dir", metavar="DIR", type=Path, help="also what its file system gives MPI-IO")

    clean = command("clean", "list your stale segments and session directories")
    clean.add_argument("--yes", action="store_true", help="remove them")
    clean.add_argument(
        "directories", nargs="*", metavar="DIRECTORY", help="default: /dev/shm, TMPDIR and /tmp"
    )

    completion = command("completion", "print the script that completes rmaguard's words in a shell")
    completion.add_argument("shell", type=word, choices=("bash", "zsh", "fish"))

    # What ctest calls.
    commands.add_parser("ctest-plan").add_argument("build", type=Path)
    one_test = commands.add_parser("ctest-run")
    one_test.add_argument("build", type=Path)
    one_test.add_argument("topic")
    one_test.add_argument("configuration")
    one_test.add_argument("--guarded", action="store_true")
    return parsers


def with_values_attached(arguments: Sequence[str]) -> list[str]:
    """Rewrites `--configure X` as `--configure=X`, since argparse would take X for an option."""
    words = list(arguments)
    while "validate" in words and "run" not in words and "--configure" in words[:-1]:
        place = words.index("--configure")
        words[place : place + 2] = [f"--configure={words[place + 1]}"]
    return words
