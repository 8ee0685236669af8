"""docs/admins.md from end to end: three MPIs under Lmod and Slurm, two users, and an upgrade."""

import json
import os
import shutil
from pathlib import Path

import pytest

from applications import command_of
from browser import seen_in_chromium
from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, conda
from driving import RMAGUARD, ROOT, execute, words
from rmaguard.system.paths import cache_root
from slurm_cluster import slurm_cluster

USERS = {"ann": 61001, "bob": 61002}
EARLIER = conda("openmpi-5.0.0")
LMOD = cache_root() / "conda/lmod/lmod/lmod/init/bash"
READER = """<script>
const rows = [...document.querySelectorAll("#latest tr")].slice(1).reverse();
document.body.textContent = JSON.stringify([document.getElementById("headline").innerText,
  rows.map((row) => [...row.cells].slice(1).map((cell) => cell.innerText)),
  ["to-warn", "saved", "rebuilding"].map((id) => document.getElementById(id).innerText)]);
</script></body>"""


def write_modules(folder):
    """Debian's two have their programs under other names."""
    for name, build in (("openmpi/4.1", DEBIAN_OPENMPI), ("mpich/4.0", DEBIAN_MPICH), ("openmpi/5", None)):
        prefix = folder / name.replace("/", "-")
        if build:
            (prefix / "bin").mkdir(parents=True)
            for program in ("mpicc", "mpiexec"):
                (prefix / "bin" / program).symlink_to(build.wrapper.with_name(program + build.wrapper.suffix))
            # Hydra looks for it beside mpiexec.
            (prefix / "bin/hydra_pmi_proxy").symlink_to(build.wrapper.with_name("hydra_pmi_proxy"))
        else:
            prefix.symlink_to(EARLIER.wrapper.parents[1])
        (folder / "modules" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"modules/{name}.lua").write_text(f'prepend_path("PATH", "{prefix}/bin")\n')


def mounts_for_users(folder):
    """They need names, and a way to the MPIs in the cache, which may lie in a private home."""
    entries = "".join(f"{name}:x:{uid}:{uid}::{folder}/{name}:/bin/bash\n" for name, uid in USERS.items())
    (folder / "passwd").write_text(Path("/etc/passwd").read_text() + entries)
    (folder / "old-home").mkdir()
    script, home = f"mount --bind {folder}/passwd /etc/passwd", Path.home()
    if not home.stat().st_mode & 0o001:
        script += f" && mount --bind {home} {folder}/old-home && mount -t tmpfs -o mode=755 home {home}"
        for kept in (path for path in (cache_root(), ROOT) if path.is_relative_to(home)):
            script += f" && mkdir -p {kept} && mount --bind {folder}/old-home/{kept.relative_to(home)} {kept}"
    return script


@pytest.mark.full
@pytest.mark.skipif(
    os.getuid() != 0 or not shutil.which("slurmd"), reason="Slurm needs its packages, and root"
)
def test_the_page_shows_each_job_of_a_rollout(empty_site, compiled):
    folder, prefix = empty_site.folder, empty_site.prefix
    write_modules(folder)
    for name, uid in {**USERS, "slurm": 0}.items():
        (folder / name).mkdir()
        os.chown(folder / name, uid, uid)
    sums = shutil.copy(compiled("reductions", build=DEBIAN_MPICH), folder / "sums")
    converts = folder / "converts"
    source, library = ROOT / "tests/programs/last_rank_converts.c", folder / "openmpi-5/lib"
    execute(
        "gcc",
        source,
        f"-I{library}/../include",
        f"-L{library}",
        f"-Wl,-rpath,{library}",
        "-lmpi",
        "-o",
        converts,
    )
    lammps, pnetcdf, h5py = (
        " ".join(map(str, command_of(n, folder, True))) for n in ("LAMMPS", "PnetCDF", "h5py")
    )

    with slurm_cluster(folder / "slurm", mounts_for_users(folder)) as enter:
        settings = {**DEBIAN_OPENMPI.settings(), **OPENMPI_5.settings(), **DEBIAN_MPICH.settings()}
        settings["PRTE_MCA_hwloc_default_binding_policy"] = "none"  # The node has more slots than cores.

        def shell(script, user=None, status=0):
            become = (
                ["setpriv", f"--reuid={USERS[user]}", f"--regid={USERS[user]}", "--clear-groups"]
                if user
                else []
            )
            home = (
                [f"--chdir={folder}/{user}", f"HOME={folder}/{user}", f"USER={user}"]
                if user
                else [f"--chdir={folder}"]
            )
            start = f"source {LMOD}; module use {folder}/modules {prefix}/modules; "
            done = execute(
                *enter, *become, "env", *home, "bash", "-c", start + script, env=settings, timeout=3000
            )
            assert status is None or done.returncode == status, done.stdout + done.stderr
            return words(done.stdout)

        def admin(arguments, status=0):
            return shell(f"{' '.join(RMAGUARD)} {arguments}", status=status)

        def submit(user, mpi, line, status=0):
            load = f"module load {mpi} rmaguard/{mpi.replace('/', '-')}"
            return shell(
                f"{load}; sbatch --quiet --wait -t 2 -n 4 -o out --wrap '{line}'; s=$?; cat out; exit $s",
                user,
                status,
            )

        modules = "".join(
            f'[[installation]]\nmodules = ["{m}"]\n' for m in ("openmpi/4.1", "mpich/4.0", "openmpi/5")
        )
        (folder / "site.toml").write_text(f"format = 1\n{modules}")
        assert admin(f"deploy {prefix} site.toml").count("built, since it is new") == 3
        assert "rank 0: wrong" in submit("ann", "openmpi/4.1", f"mpiexec {pnetcdf}")
        assert "Jobs are guarded" in admin(f"deploy {prefix} --mode guard")
        assert "wrong" not in submit("ann", "openmpi/4.1", f"srun --mpi=pmix {pnetcdf}")
        assert "wrong" not in submit("bob", "openmpi/4.1", f"mpiexec {h5py}")
        submit("bob", "openmpi/4.1", f"mpiexec {lammps}")
        submit(
            "bob",
            "mpich/4.0",
            f"srun --mpi=pmi2 {sums} allocate,allreduce,MAX,UNSIGNED,2,3 kill",
            status=None,
        )
        submit("ann", "openmpi/5", f"mpiexec {converts}")
        assert admin(f"stale {prefix}") == ""
        (folder / "openmpi-5").unlink()
        (folder / "openmpi-5").symlink_to(OPENMPI_5.wrapper.parents[1])
        submit("ann", "openmpi/5", f"mpiexec {converts} data")
        assert "rmaguard/openmpi-5 is stale" in admin(f"stale {prefix}", status=1)
        assert admin(f"deploy {prefix}").count("unchanged") == 2
        submit("ann", "openmpi/5", f"mpiexec {converts} data")
        admin(f"jobs {prefix} --month all --html month.html --json month.json")
        assert "3 jobs" in shell(
            "module load mpich/4.0 rmaguard/mpich-4.0; PATH=/usr/bin:$PATH rmaguard jobs --month all", "bob"
        )

    assert not list(folder.glob("*/.cache/rmaguard/builds"))
    assert set(json.loads((folder / "month.json").read_text())["left_out"].values()) == {0}
    headline, rows, (to_warn, saved, rebuilding) = seen_in_chromium(folder / "month.html", READER)
    assert "8 jobs in all: 6 guarded (75%), 1 under a stale module (12%), 1 only observed (12%)" in headline
    expected = [
        (
            "ann",
            "PnetCDF",
            "Open MPI 4.1.4",
            "only observed",
            "ompio-overlapping-reads: seen to go wrong, only observed",
        ),
        ("ann", "PnetCDF", "Open MPI 4.1.4", "guarded", "ompio-overlapping-reads: could go wrong, and cured"),
        (
            "bob",
            "fields.py",
            "Open MPI 4.1.4",
            "guarded",
            "ompio-overlapping-reads: could go wrong, and cured",
        ),
        ("bob", "lmp", "Open MPI 4.1.4", "guarded", "no known defect"),
        (
            "bob",
            "sums",
            "MPICH 4.0.2",
            "guarded",
            "mpich-unsigned-compared-signed: could go wrong, and cured",
        ),
        ("ann", "converts", "Open MPI 5.0.0", "guarded", "no known defect"),
        ("ann", "converts", "Open MPI 5.0.11", "under a stale module", "not watched"),
        ("ann", "converts", "Open MPI 5.0.11", "guarded", "ompio-external32: could go wrong, and not cured"),
    ]
    for number, (row, wanted) in enumerate(zip(rows, expected), 1):
        job, user, program, mpi, ranks, guard, end, met = (cell.partition("\n")[0].strip() for cell in row)
        assert (job, ranks, (user, os.path.basename(program), mpi, guard, met)) == (str(number), "4", wanted)
        assert end == ("still running, crashed or killed" if number == 5 else "status 0")
    assert ("1 seen to go wrong, 1 could go wrong" in to_warn, "bob" in to_warn) == (True, False)
    assert ("mpich-unsigned-compared-signed" in saved, "Open MPI 4.1.5" in rebuilding) == (True, True)
