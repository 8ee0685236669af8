"""Real software leaves the same files and the same footprint under the guard, and what it meets is cured."""

import hashlib
import json
import re

import pytest
from jobs import compare_job
from metering import Guard, build_meter, under

from applications import NAMES, command_of
from builds import DEBIAN_OPENMPI
from driving import RMAGUARD, execute
from namespaces import kept, needs_namespaces

pytestmark = [pytest.mark.full, pytest.mark.apart]
SETTINGS = DEBIAN_OPENMPI.settings


@pytest.mark.parametrize("back_end", ["ompio", "romio321"])
@pytest.mark.parametrize("name", NAMES)
def test_the_files_and_the_footprint_are_the_same(name, back_end, tmp_path, tmp_path_factory):
    # Python loads libmpi where the meter would not find it.
    rank = under(f"{build_meter(tmp_path)}:libmpi.so.40", *command_of(name, tmp_path))
    guard = Guard(DEBIAN_OPENMPI.wrapper)

    def run(mode, settings):
        folder = tmp_path_factory.mktemp("job")
        job = [*guard.prefix(mode, tmp_path), *DEBIAN_OPENMPI.launch(4), *rank]
        done = execute(*job, env={**SETTINGS(), "OMPI_MCA_io": back_end, **settings}, cwd=folder)
        assert (done.returncode, "wrong\n" in done.stdout) == (0, False), done.stdout + done.stderr
        assert "cannot cure" not in done.stderr and "go wrong" not in done.stderr
        files = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
        assert files
        return files

    assert compare_job(run, guard.libraries, lambda files: files) == []


@pytest.mark.parametrize(
    ("name", "place", "through"),
    [
        ("PnetCDF", r"main \(fields\.c:\d+\)", ["libpnetcdf"]),
        ("netCDF", r"main \(fields\.c:\d+\)", ["libnetcdf_mpi", "libhdf5_openmpi"]),
        ("h5py", r"/.*/fields\.py", ["h5py", "libhdf5_openmpi"]),
    ],
)
def test_an_overlapping_read_is_wrong_and_named_when_observed_and_right_when_guarded(
    name, place, through, catalogue, tmp_path
):
    job = [*DEBIAN_OPENMPI.launch(4), *command_of(name, tmp_path, meets_a_defect=True)]
    observed = execute(
        *RMAGUARD, "run", "--observe", "--json", "report.json", "--", *job, env=SETTINGS(), cwd=tmp_path
    )
    (alarm,) = json.loads((tmp_path / "report.json").read_text())["exposures"]
    assert (alarm["defect"], alarm["through"]) == ("ompio-overlapping-reads", through)
    assert re.fullmatch(place, alarm["first_from"]) and alarm["subject"].startswith(f"{tmp_path}/out.")
    assert name in next(defect for defect in catalogue if defect.name == alarm["defect"]).met_by
    guarded = execute(*RMAGUARD, "run", "--", *job, env=SETTINGS(), cwd=tmp_path)
    assert ("rank 0: wrong" in observed.stdout, guarded.stdout.count("right")) == (True, 4)


@needs_namespaces
def test_lammps_on_a_full_disk_fails_under_the_guard_and_not_by_itself(tmp_path):
    (tmp_path / "small").mkdir()
    job, statuses = ["timeout", "20", *DEBIAN_OPENMPI.launch(4), *command_of("LAMMPS", tmp_path)], []
    for guard in ([], [*RMAGUARD, "run", "--"]):
        with kept("-Urm", f"mount -t tmpfs -o size=2m small {tmp_path}/small") as pid:
            way_in = [
                "nsenter",
                "-t",
                pid,
                "-U",
                "-m",
                "--preserve-credentials",
                "env",
                "-C",
                tmp_path / "small",
            ]
            statuses.append((done := execute(*way_in, *guard, *job, env=SETTINGS())).returncode)
    assert (statuses[0] in (0, 124), statuses[1] in (0, 124)) == (True, False)
    assert f"data is missing from {tmp_path}/small/dump." in done.stderr
