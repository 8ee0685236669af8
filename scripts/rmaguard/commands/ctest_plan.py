"""Prints the CTest tests of a build: one per topic and configuration, unguarded and guarded."""

from __future__ import annotations

import sys
from argparse import Namespace

from rmaguard.checking.survey import cases_of
from rmaguard.mpi.builds import Build
from rmaguard.mpi.installation import find_installation
from rmaguard.system.paths import SOURCE_ROOT

SKIPPED = 77


def _quoted(*words: object) -> str:
    return " ".join(f"[==[{word}]==]" for word in words)


def main(options: Namespace) -> int:
    build = Build(options.build)
    if not build.cases.exists():
        print(f"add_test(cases_NOT_BUILT {_quoted(build.cases)})")
        return 0
    installation = find_installation(build.built_for()[0])
    cases = [case for case in cases_of(build) if not case.full]
    for configuration in installation.family.configurations(
        installation.family.describe(installation.wrapper)
    ):
        if len(configuration.components) > 1:
            continue
        ranks: dict[str, int] = {}
        for case in cases:
            if case.runs_under(configuration):
                ranks[case.topic] = max(case.ranks, ranks.get(case.topic, 0))
        for topic, processors in ranks.items():
            for mode in ("unguarded", "guarded"):
                name = _quoted(f"{topic}:{configuration.name}:{mode}")
                command = [sys.executable, SOURCE_ROOT / "rmaguard", "ctest-run", build.directory, topic]
                command += [configuration.name, *(["--guarded"] if mode == "guarded" else [])]
                labels = f"{topic.partition('/')[0]};{configuration.name};{mode}"
                print(f"add_test({name} {_quoted(*command)})")
                print(
                    f"set_tests_properties({name} PROPERTIES PROCESSORS {processors} "
                    f"SKIP_RETURN_CODE {SKIPPED} LABELS {_quoted(labels)})"
                )
    return 0
