import gzip
import io
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driving import RMAGUARD, ROOT, rmaguard, words
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.catalogue.log_search import scan

LOGS = ROOT / "tests/logs"
COLLISION = (LOGS / "window-name-collision.log").read_bytes()
VADER = (LOGS / "vader-unlink-race.log").read_bytes()
CATALOGUE = load_catalogue()


def found_in(content, **options):
    sightings = scan(io.BufferedReader(io.BytesIO(content)), CATALOGUE, **options)
    return [(sighting.defect.name, sighting.line_number, sighting.count) for sighting in sightings]


def names_in(content):
    return [name for name, _, _ in found_in(content)]


def first_line_for(content, tmp_path):
    """With no MPI, no compiler and no cache within reach."""
    done = rmaguard(
        "explain", "--log", "-", input=content.decode(), env={"PATH": "", "RMAGUARD_CACHE": tmp_path}
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    return done.stdout.splitlines()[0]


def test_the_same_warning_has_two_meanings(tmp_path):
    assert first_line_for(COLLISION, tmp_path) == "Are my results wrong? They may be. Do not trust this run."
    assert first_line_for(VADER, tmp_path).startswith("Are my results wrong? Not because of these messages.")
    assert "They may be" in first_line_for(VADER + COLLISION, tmp_path)
    assert "nothing in it matches" in first_line_for(b"step 1 converged\n", tmp_path)


def each_line(change):
    return lambda content: b"".join(map(change, content.splitlines(keepends=True)))


VARIANTS = {
    "as printed": lambda content: content,
    "crlf": lambda content: content.replace(b"\n", b"\r\n"),
    "cr": lambda content: content.replace(b"\n", b"\r"),
    "bom": lambda content: b"\xef\xbb\xbf" + content,
    "utf-16": lambda content: content.decode().encode("utf-16"),
    "gzip": gzip.compress,
    "rank prefixes": each_line(lambda line: b"[1,12]<stderr>: " + line),
    "colours": each_line(lambda line: line.replace(b" ", b"\x1b[0m \x1b[1;31m").replace(b"_", b"\x1b[1m_")),
    "interleaved": each_line(lambda line: line + b"step 7: residual \xff\xfe 1e-9\n"),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", [defect.name for defect in CATALOGUE if defect.messages])
def test_real_output_is_recognised(name, variant):
    names = names_in(VARIANTS[variant]((LOGS / f"{name}.log").read_bytes()))
    # PMIx prints one line for several causes, and that entry says so.
    assert set(names) - {"pmix-store-interrupted"} <= {name} <= set(names)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (b"unlink(2) /dev/shm/osc_rdma...: No such file or directory", ["window-name-collision"]),
        (
            b"System call: unlink(2) /var/folders/x y/T/ompi.m.5/pid.1/1/vader_segment.m.7c9.6",
            ["vader-unlink-race"],
        ),
        (COLLISION.replace(b"No such file or directory", b"Permission denied"), []),
        (b"-rw------- 1 ann ann 4194312 /dev/shm/vader_segment.vm.0.7e6c0001.0\n", []),
        (b"", []),
    ],
)
def test_near_misses(content, names):
    assert names_in(content) == names


@given(st.binary(max_size=300), st.integers(0, 6000), st.integers(1, 5000))
def test_the_chunk_size_changes_nothing(noise, padding, chunk):
    before = b"# " + noise + b"x" * padding + b"\n"
    expected = found_in(COLLISION)[0]
    content = before + COLLISION + before + COLLISION
    assert found_in(content, chunk=chunk) == [
        (expected[0], expected[1] + before.count(b"\n"), 2 * expected[2])
    ]


def test_a_log_cannot_control_the_terminal(tmp_path):
    done = rmaguard("explain", "--log", "-", input="\x1b]0;title\x07 unlink(2) /dev/shm/osc_rdma.x\n")
    assert "window-name-collision" in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize("typed", ["window-name-collision", " Window_Name_Collision\r"])
def test_a_defect_by_name(typed):
    text = words(rmaguard("explain", typed).stdout)
    for piece in ("without O_EXCL", "rmaguard run -- mpirun", "Open MPI 5.0.0", "issues/7393"):
        assert piece in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["vader-unlink-rase"], "Did you mean vader-unlink-race"),
        (["--log", "/no/such.log"], "No such file"),
        (["--log", "/etc"], "Is a directory"),
    ],
)
def test_bad_input(arguments, cause):
    done = rmaguard("explain", *arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_macos_log_gets_a_setting_and_its_caveat():
    log = VADER.replace(b"/tmp/", b"/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T//").decode()
    text = words(rmaguard("explain", "--log", "-", input=log).stdout)
    for piece in (
        "has not been run on macOS",
        "TMPDIR=/tmp cures nothing",
        "btl_vader_backing_directory=/tmp",
    ):
        assert piece in text
    assert "(and 1 more)" not in text
    assert "has not been run" not in words(rmaguard("explain", "--log", "-", input=VADER.decode()).stdout)


@pytest.mark.parametrize("line", [b"step 1 converged\n", b"x"], ids=["lines", "one line"])
@pytest.mark.parametrize("mebibytes", [64, pytest.param(1024, marks=pytest.mark.full)])
def test_a_huge_log_needs_little_memory(line, mebibytes):
    block = line * (2**20 // len(line))
    limited = ["sh", "-c", 'ulimit -d 48000; exec "$@"', "sh", *RMAGUARD, "explain", "--log", "-"]
    with subprocess.Popen(limited, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for _ in range(mebibytes):
            process.stdin.write(block)
        assert b"They may be" in process.communicate(COLLISION)[0]


def test_h5pys_words_for_a_failed_close_are_traced_to_the_storage():
    line = b"RuntimeError: Can't decrement id ref count (Other i/o error , error stack:\n"
    assert names_in(line + b"adioi_gen_close(120): other i/o error input/output error)") == [
        "storage-failed-at-close"
    ]
    assert names_in(b"RuntimeError: Can't decrement id ref count (can't locate ID)") == []
