"""The catalogue as the rows that shim/calls/core/catalogue.hpp and shim/runtime/site.cpp include."""

from __future__ import annotations

import json

from rmaguard.catalogue.cures import Prescription
from rmaguard.catalogue.defects import Catalogue
from rmaguard.mpi.release import PARENTS, Span, version_numbers

OPENING = "// scripts/update-docs writes this file from defects/*.toml."
IS_FAMILY = {"openmpi": "defined(OPEN_MPI)", "mpich": "!defined(OPEN_MPI)", "intel": "defined(INTEL_RELEASE)"}


def _condition(span: Span) -> str:
    exception = f" && !{IS_FAMILY[span.exception]}" if span.exception else ""
    return IS_FAMILY.get(span.family, "1") + exception


def _number(version: str) -> str:
    return f"version({', '.join(map(str, version_numbers(version)[:3]))})"


def _row(defect: Prescription, span: Span) -> str:
    mends = dict.fromkeys(mend for cure in defect.cures if cure.wraps_calls for mend in cure.mends)
    limits = [_number(span.first), _number(span.fixed)][: 2 if span.fixed else bool(span.first)]
    own = f", version({span.family.upper()}_RELEASE)" if span.family in PARENTS else ""
    return f'{{"{defect.name}", "{" ".join(mends)}", {{{", ".join(limits)}}}{own}}},'


def shim_table(catalogue: Catalogue) -> str:
    sections: dict[str, list[str]] = {}
    for defect in catalogue:
        # A defect that names no releases may be in any.
        for span in defect.spans or [Span()] * any(cure.wraps_calls for cure in defect.cures):
            sections.setdefault(_condition(span), []).append(_row(defect, span))
    blocks = (
        "\n".join([f"#if {condition}", *rows, "#endif"]) for condition, rows in sorted(sections.items())
    )
    return "\n".join([OPENING, *blocks, ""])


def line_of_cures(defect: Prescription) -> str:
    """The defect's name, with the mends and the settings that this stands for."""
    cures = defect.named_cures
    settings = (
        f"{n}={value}" for cure in cures for n, value in cure.settings.items() if n != "RMAGUARD_ENABLE"
    )
    words = [*(mend for cure in cures for mend in cure.mends), *(s for s in settings if len(s.split()) == 1)]
    return " ".join(["-".join(defect.name.split()), *dict.fromkeys(words)])


def table_of_cures(catalogue: Catalogue) -> str:
    return "\n".join([OPENING, *(json.dumps(f"{line_of_cures(defect)}\n") for defect in catalogue), ""])
