import json
import tempfile
from pathlib import Path

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI
from driving import execute, rmaguard
from rmaguard.system.paths import cache_root

LMOD = cache_root() / "conda/lmod/lmod/lmod/init/bash"
NAMES = {DEBIAN_OPENMPI: "openmpi-4.1", DEBIAN_MPICH: "mpich-4.0"}


class Site:
    """A deployment, used as its admin and its users would."""

    def __init__(self, folder):
        self.folder, self.prefix, self.records = folder, folder / "prefix", folder / "prefix/records"

    def deploy(self, *arguments, status=0):
        done = rmaguard("deploy", self.prefix, "--no-check", *arguments)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def set_policy(self, *lines):
        (self.prefix / "policy").write_text("\n".join(["format 1", *lines]))

    def run(self, module, *command, modules=LMOD, user=None, **variables):
        if not modules.exists():
            pytest.skip(f"{modules} is not installed")
        script = f'source "$0"; module use {self.prefix}/modules; module load rmaguard/{module}; exec "$@"'
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"] if user else []
        variables = {"OMPI_MCA_odls_base_sigkill_timeout": "0", "HOME": self.folder, **variables}
        return execute("bash", "-c", script, modules, *become, *command, env=variables, cwd=self.folder)

    def job(self, build, *rank, ranks=2, module=None, **more):
        return self.run(module or NAMES[build], *build.launch(ranks), *rank, **{**build.settings(), **more})

    def lines(self):
        return [json.loads(line) for path in self.records.iterdir() for line in path.read_text().splitlines()]

    def jobs(self):
        listed = rmaguard("jobs", self.prefix, "--month", "all", "--list").stdout
        return [*map(json.loads, listed.splitlines())]

    def take_job(self):
        """The only record, which is then forgotten."""
        (record,) = self.jobs()
        self.forget_jobs()
        return record

    def forget_jobs(self):
        for path in self.records.iterdir():
            path.unlink()


def new_site():
    with tempfile.TemporaryDirectory(prefix="site-") as folder:
        Path(folder).chmod(0o1777)
        yield Site(Path(folder))


empty_site = pytest.fixture(new_site, name="empty_site")
shared_site = pytest.fixture(new_site, name="shared_site", scope="module")


@pytest.fixture
def site(shared_site):
    """It guards Debian's two MPIs, and has no policy and no record."""
    if not shared_site.prefix.exists():
        shared_site.deploy("--mode", "guard", *(f"--mpi={build.wrapper}" for build in NAMES))
    shared_site.set_policy()
    shared_site.forget_jobs()
    return shared_site
