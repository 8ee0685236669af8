"""The unguarded half of `check --full`. In another root it runs as `unguarded_check.py MPI FILE`."""

import re
import sys
from collections import defaultdict
from pathlib import Path

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.checking.progress import Progress
from rmaguard.checking.result_writing import as_result_file
from rmaguard.checking.survey import Request, survey
from rmaguard.mpi.installation import find_installation
from rmaguard.results.result_file import write_document


def unguarded_check(mpi, **choice):
    request = Request(full=True, guarded=False, **choice)
    return as_result_file(
        survey(find_installation(str(mpi)), request, load_catalogue(), Progress(sys.stderr))
    )


def again(mpi, results):
    """The results of this MPI for the same cases, each under its own configuration."""
    cases = defaultdict(list)
    for result in results:
        cases[result.configuration].append(f"^{re.escape(result.case)}$")
    checks = (unguarded_check(mpi, configuration=name, only=only) for name, only in cases.items())
    return [result for check in checks for result in check.results]


if __name__ == "__main__":
    write_document(Path(sys.argv[2]), unguarded_check(sys.argv[1]).document)
