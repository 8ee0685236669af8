"""The recipe finds its base class before and since Spack 1.0. A stand-in takes the place of Spack."""

import runpy
import sys
from types import SimpleNamespace

import pytest

from driving import ROOT


class CMakePackage:
    @staticmethod
    def define(name, value):
        return f"-D{name}:BOOL={'ON' if value else 'OFF'}"


@pytest.mark.parametrize("home", ["spack.package", "spack_repo.builtin.build_systems.cmake"])
def test_the_recipe_loads_through_a_link(home, monkeypatch, tmp_path):
    directives = dict.fromkeys(("depends_on", "license", "version"), lambda *_, **__: None)
    modules = {"spack.package": SimpleNamespace(**directives)}
    modules.setdefault(home, SimpleNamespace()).CMakePackage = CMakePackage
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    (tmp_path / "rmaguard").symlink_to(ROOT / "packaging/spack")

    recipe = runpy.run_path(str(tmp_path / "rmaguard/package.py"))["Rmaguard"]
    assert recipe.git == ROOT.as_uri()
    assert recipe().cmake_args() == ["-DRMAGUARD_BUILD_CASES:BOOL=OFF"]
