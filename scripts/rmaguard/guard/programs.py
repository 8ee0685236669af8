"""The defects that only a program which imports certain functions can meet, as those of OpenSHMEM."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress

from rmaguard.catalogue.cures import Prescription
from rmaguard.mpi.installation import is_launcher

HEAD = 1 << 20  # A linker puts the names of the imported functions near the start.


def programs_exposed(defects: Sequence[Prescription], command: Sequence[str]) -> dict[str, str]:
    """For each of these defects that a program in the command may meet, that program."""
    patterns = {defect.name: defect.imports.encode() for defect in defects if defect.imports}
    found = {}
    for word in command if patterns else ():
        path = None if is_launcher(word) else shutil.which(word)
        if path and os.path.isfile(path):  # A pipe would lose what is read from it.
            with suppress(OSError), open(path, "rb") as file:
                head = file.read(HEAD) if file.read(4) == b"\x7fELF" else b""
                found.update({name: word for name, pattern in patterns.items() if re.search(pattern, head)})
    return found
