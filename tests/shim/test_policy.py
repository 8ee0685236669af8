"""The shim follows a policy as the manual says, and passes over exactly the lines that `deploy` refuses."""

import os
from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings, strategies

from driving import ROOT, execute
from rmaguard.deployment.policy import mistakes_in

DEFECT, MEND, OTHER = "window-name-collision", "unique-names", "teardown-gate"
CONDITIONS = {
    "": True,
    f"user {os.getuid()}": True,
    "user root": True,
    "user 61001": False,
    "program my*ram": True,
    "program */bin/my program": True,
    "program my": False,
    "user root program /bin/*": False,
}
MISTAKES = [
    "gard",
    "guard user",
    "observe me",
    "leave program",
    "leave defect nothing",
    "leave user root root",
    "quiet",
]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy") / "bin"
    folder.mkdir()
    sources = [
        ROOT / f"shim/runtime/{name}.cpp" for name in ("policy", "site", "lines", "process", "mpi_paths")
    ]
    unit = "".join(f'#include "{source}"\n' for source in (*sources, ROOT / "tests/shim/policy_answers.cpp"))
    flags = ["-std=c++17", "-D_GLIBCXX_ASSERTIONS", f"-I{ROOT}/shim"]
    assert execute("g++", *flags, "-xc++", "-", "-o", folder / "my program", input=unit).stderr == ""

    def answers(content, *questions, **variables):
        (folder / "policy").write_bytes(content)
        done = execute(
            folder / "my program",
            *questions,
            env={"RMAGUARD_POLICY": folder / "policy", "USER": "root", **variables},
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return answers


RULES = strategies.tuples(
    strategies.sampled_from(["guard", "observe", "leave"]),
    strategies.sampled_from(["", DEFECT, OTHER]),
    strategies.sampled_from(sorted(CONDITIONS)),
)


@settings(max_examples=80)
@given(strategies.lists(RULES | strategies.sampled_from(MISTAKES), max_size=6), strategies.booleans())
def test_the_last_line_that_fits_wins(ask, catalogue, rules, is_untidy):
    expected, lines = dict.fromkeys(["", DEFECT, MEND, OTHER], "guard"), ["format 1"]
    for rule in rules:
        if rule in MISTAKES:
            lines.append(rule)
            continue
        mode, defect, condition = rule
        words = [mode, *["defect", defect] * bool(defect)]
        lines.append(
            f"\t{'  '.join(words).upper().replace('-', '_')} {condition}  # why"
            if is_untidy
            else " ".join([*words, condition])
        )
        names = {"": expected, DEFECT: [DEFECT, MEND], OTHER: [OTHER]}[defect]
        expected.update(dict.fromkeys(names, mode) if CONDITIONS[condition] else {})
    content = ("\ufeff" + "\r\n".join(lines) if is_untidy else "\n".join(lines)).encode()
    assert ask(content, DEFECT, MEND, OTHER) == [*expected.values()]
    refused = [mistake.partition(":")[0] for mistake in mistakes_in(content, catalogue)]
    assert refused == [f"line {number}" for number, rule in enumerate(rules, 2) if rule in MISTAKES]


@settings(max_examples=80)
@given(strategies.text("ab/*?", max_size=6), strategies.lists(strategies.text("ab/", max_size=6), max_size=9))
def test_patterns_are_the_shells(ask, pattern, paths):
    paths = [f"/{path}" for path in paths]
    expected = ["quiet" if fnmatchcase(path, f"/{pattern}") else "loud" for path in paths]
    assert ask(f"quiet /{pattern}".encode(), *paths)[1:] == expected


@settings(max_examples=40)
@given(strategies.binary(max_size=60))
def test_any_bytes_stop_neither(ask, catalogue, content):
    assert len(ask(content, MEND, "/a")) == 3
    assert list(mistakes_in(content, catalogue)) != []


def test_a_later_format_and_a_file_past_the_limit_count_for_nothing_and_the_user_outranks_the_site(ask):
    assert ask(b"format 2\nleave") == ask(b"leave\n" + b"#" * (64 << 10)) == ["guard"]
    assert ask(b"", RMAGUARD_MODE="observe") == ["observe"]
    assert ask(f"guard defect {DEFECT}".encode(), MEND, RMAGUARD_OBSERVE="1") == ["observe", "observe"]
    assert ask(f"leave\nobserve defect {DEFECT}".encode(), MEND, RMAGUARD_OBSERVE="0") == ["guard", "observe"]
