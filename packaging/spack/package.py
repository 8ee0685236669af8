"""A recipe for Spack. It has been loaded only against a stand-in for Spack's interface.

Link this folder into a Spack repository as packages/rmaguard. It fetches from the checkout that it lies in.
"""

from pathlib import Path

from spack.package import depends_on, license, version

try:
    from spack_repo.builtin.build_systems.cmake import CMakePackage
except ImportError:  # Before Spack 1.0 the build systems were a part of Spack itself.
    from spack.package import CMakePackage


class Rmaguard(CMakePackage):
    """Finds and mends the one-sided, shared-memory and shutdown defects of an MPI installation."""

    git = Path(__file__).resolve().parents[2].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    # The command builds at first use, for whichever MPI is loaded. So it depends on none.
    depends_on("cmake@3.16:", type=("build", "run"))
    depends_on("git", type="run")
    depends_on("gmake", type="run")
    depends_on("googletest@1.12:", type="run")
    depends_on("python@3.9:", type=("build", "run"))
    depends_on("py-jinja2", type="run")
    depends_on("py-rich", type="run")
    depends_on("py-tomli", type="run", when="^python@:3.10")

    def cmake_args(self):
        return [self.define("RMAGUARD_BUILD_CASES", False)]

    def setup_run_environment(self, env):
        env.prepend_path("CMAKE_PREFIX_PATH", self.spec["googletest"].prefix)
