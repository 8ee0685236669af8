"""The driver's packages and the shim's folders import only downward, and no two classes share a name."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

from driving import ROOT

# The lowest first. Packages on one level do not import each other.
LEVELS = [
    ["system"],
    ["mpi"],
    ["catalogue"],
    ["results", "guard", "node", "records"],
    ["checking"],
    ["reports"],
    ["patching", "exploring", "deployment"],
    ["commands"],
    ["cli"],
    ["__main__"],
]
LEVEL_OF = {package: level for level, packages in enumerate(LEVELS) for package in packages}
PACKAGE = ROOT / "scripts/rmaguard"
TREES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text()
    )
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imports_of(tree):
    """Those inside functions too."""
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, (ast.Import, ast.ImportFrom)) else []
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names = [node.module, *(f"{node.module}.{name}" for name in names)]
        yield from (name[len("rmaguard.") :] for name in names if name.startswith("rmaguard."))


GRAPH = {module: {name for name in imports_of(tree) if name in TREES} for module, tree in TREES.items()}


def test_every_import_points_downward():
    edges = {
        (module.partition(".")[0], other.partition(".")[0]) for module in GRAPH for other in GRAPH[module]
    }
    assert ("commands", "system") in edges
    assert [(high, low) for high, low in edges if high != low and LEVEL_OF[high] <= LEVEL_OF[low]] == []


def test_no_modules_import_each_other():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(GRAPH)


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


# What each folder of the shim may include besides itself. Hooks reach mends through their family's list.
BELOW = {
    "runtime": set(),
    "base": {"runtime"},
    "core": {"runtime"},
    "any": {"runtime", "core"},
    "files": {"runtime", "core", "any", "openmpi/abi", "mpich/abi"},
    **{family: {"runtime", "core", "any", "files"} for family in ("openmpi", "mpich")},
}


def test_every_include_of_the_shim_points_downward_and_none_to_a_mend():
    wrong = []
    for path in (ROOT / "shim").rglob("*.?pp"):
        folder = next(part for part in path.relative_to(ROOT).parts if part in BELOW)
        for included in re.findall(r'#include "(.*)/', path.read_text()):
            is_allowed = included.partition("/")[0] == folder or included in BELOW[folder]
            wrong += [] if is_allowed and not included.endswith("mends") else [(path.name, included)]
    assert wrong == []
