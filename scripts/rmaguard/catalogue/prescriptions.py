"""Loads the cures from a cache, since `run` must start quickly and reading the whole catalogue is slow."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rmaguard.catalogue.cures import SITE_DEFECTS, Cure, Prescription, defect_files
from rmaguard.catalogue.mends import mend_files
from rmaguard.mpi.release import Span
from rmaguard.system.memo import remembered
from rmaguard.system.paths import SOURCE_ROOT


def _from_catalogue() -> list[Any]:
    from rmaguard.catalogue.defects import load_catalogue

    return [
        [
            defect.name,
            [*map(asdict, defect.spans)],
            [*map(asdict, defect.cures)],
            defect.is_of_site,
            defect.imports,
        ]
        for defect in load_catalogue()
    ]


def load_prescriptions() -> Sequence[Prescription]:
    sources = [__file__, *defect_files(), *map(str, mend_files())]
    return [
        Prescription(
            name, tuple(Span(**span) for span in spans), tuple(Cure(**cure) for cure in cures), *rest
        )
        for name, spans, cures, *rest in remembered(
            ("prescriptions", SOURCE_ROOT, os.environ.get(SITE_DEFECTS)), sources, _from_catalogue
        )
    ]
