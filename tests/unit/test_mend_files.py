"""Each fact about a mend stands once, and everything else follows from there."""

import re
import sys

from driving import ROOT, execute
from rmaguard.catalogue.mends import load_mends, mend_files, relied_on_by


def test_a_mends_file_has_its_name():
    for path, mend in zip(mend_files(), load_mends()):
        assert re.findall(r'string_view (?:mend|name) = "([a-z0-9-]+)"', path.read_text()) == [mend.name]
        assert len(mend.summary.split()) >= 5
        assert set(mend.relies_on) <= {other.name for other in load_mends()}
        assert relied_on_by(mend.relies_on) <= set(mend.relies_on), "the shim does not follow a chain"


def test_a_watch_is_named_after_a_defect_whose_releases_are_known(catalogue):
    watches = list(ROOT.glob("shim/calls/*/watches/*.hpp"))
    assert watches
    for path in watches:
        name = path.stem.replace("_", "-")
        assert f'name = "{name}"' in path.read_text()
        assert name in {defect.name for defect in catalogue if defect.spans}


def test_the_catalogue_names_every_mend(catalogue):
    named = {mend for defect in catalogue for cure in defect.cures for mend in cure.mends}
    assert named == {mend.name for mend in load_mends()}


def test_the_manuals_and_the_shims_tables_are_current():
    done = execute(sys.executable, ROOT / "scripts/update-docs", "--check")
    assert done.returncode == 0, done.stderr
