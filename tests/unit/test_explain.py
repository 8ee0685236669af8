import bz2
import gzip
import io
import lzma
import random
import re
import subprocess
import zipfile
import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driving import RMAGUARD, ROOT, rmaguard, words
from rmaguard.catalogue.defects import load_catalogue
from rmaguard.catalogue.log_reading import Log, NotText
from rmaguard.catalogue.log_search import MessageSearch
from rmaguard.catalogue.mends import load_mends

LOGS = ROOT / "tests/logs"
COLLISION = (LOGS / "window-name-collision.log").read_bytes()
VADER = (LOGS / "vader-unlink-race.log").read_bytes()
CATALOGUE = load_catalogue()
WRITTEN = [
    (part.partition("\n")[0].split(), part.partition("\n")[2].encode())
    for part in (LOGS / "written.txt").read_text().split("\n==")[1:]
]


def log_of(content, **options):
    return Log(io.BufferedReader(io.BytesIO(content)), **options)


def sightings_in(content, **options):
    search = MessageSearch(CATALOGUE)
    for block in log_of(content, **options):
        search.feed(block)
    return search.finish()


def found_in(content, **options):
    return [(found.defect.name, found.line_number, found.count) for found in sightings_in(content, **options)]


def names_in(content):
    return [found.defect.name + "?" * bool(found.message.only_if) for found in sightings_in(content)]


def explained(log):
    return words(rmaguard("explain", "--log", "-", input=log).stdout)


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
    "utf-16 without a mark": lambda content: content.decode().encode("utf-16-le"),
    "after a hole": lambda content: bytes(5000) + content,
    "gzip": gzip.compress,
    "rank prefixes": each_line(lambda line: b"[1,12]<stderr>: " + line),
    "colours": each_line(lambda line: line.replace(b" ", b"\x1b[0m \x1b[1;31m").replace(b"_", b"\x1b[1m_")),
    "other line numbers": lambda content: re.sub(rb"(line |\.[ch]:|\w\()\d{2,}\b", rb"\g<1>7", content),
    "other addresses": lambda content: re.sub(rb"\+0x[0-9a-f]+", b"+0x1", content),
    "other libraries": lambda content: content.replace(b".so.40", b".so.80").replace(
        b"libmpi.so.12", b"libmpich.so.12.5"
    ),
    "other folders": lambda content: re.sub(rb"(\.\./)+|\./(?=src/)", b"/build/mpi/", content),
    "other casts": lambda content: content.replace(b"(int)", b"(unsigned)"),
    "other entry points": lambda content: content.replace(b"(PMPI_", b"(MPI_").replace(
        b" internal_", b" PMPI_"
    ),
    "interleaved": each_line(lambda line: line + b"step 7: residual \xff\xfe 1e-9\n"),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", sorted(path.stem for path in LOGS.glob("*.log")))
def test_real_output_is_recognised(name, variant):
    sightings = sightings_in(VARIANTS[variant]((LOGS / f"{name}.log").read_bytes()))
    assert name in [found.defect.name for found in sightings]
    assert [found.defect.name for found in sightings if name not in found.causes] == []


@pytest.mark.parametrize(("names", "content"), WRITTEN, ids=[" ".join(names) for names, _ in WRITTEN])
def test_written_logs(names, content):
    assert names_in(content) == names


def test_every_message_has_a_log():
    logs = [path.read_text() for path in LOGS.glob("*.log")] + [content.decode() for _, content in WRITTEN]
    untested = []
    for defect in CATALOGUE:
        for message in defect.messages:
            # The needles of one table share a pattern, or else each is its own.
            if message.pattern.pattern != re.escape(message.needle):
                untested += [] if any(map(message.pattern.search, logs)) else [(defect.name, message.needle)]
    assert untested == []


# Why the output of a defect's own case is not in tests/logs.
WITHOUT_A_LOG = {
    "mpich-shared-window-unmapped": "the crash is in the program's own code",
    "mpich-twin-job-names": "the error is whatever UCX makes of another job's addresses",
    "mpich-threads-meet-in-first-access": "the stack is that of any bad argument to a one-sided call",
    "padded-pair-reductions": "it corrupts the heap, and the rank dies in some later malloc",
    "rdma-completion-after-free": "the crash is in a later call of any kind, with no frame of osc/rdma",
    "romio-no-nonblocking-collectives": "the rank jumps to address 0, which leaves no stack",
    "finalize-unheard": "its message is that of rank-left-without-finalize, which names it",
    "ompio-failed-read": "its crash has the stack of ompio-failed-request",
    "ompio-external32": "the error is the return code of MPI_File_set_view, which the library does not print",
    "ompio-preallocate-overwrites": "the error is a return code, which the library does not print",
    "ompio-refuses-internal": "the error is a return code, which the library does not print",
    "ompio-seeks-wrong-end": "the error is a return code, which the library does not print",
    "ompio-pointers-in-bytes": "the error is a return code, which the library does not print",
    "rdma-empty-type-hangs": "its crash over libfabric has the stack of any put from a bad buffer",
    "vulcan-read-in-rounds-crash": "its stack is that of any bad buffer in a collective read",
    "ompio-deferred-request-crash": "its stack is that of any bad file in a nonblocking write",
    "ucx-nonblocking-accumulate-aborts": "UCX prints the same for any call that enters it twice",
    "ompio-lacks-current-displacement": "its message is that of ompio-loses-failed-writes",
    "ompio-pointer-file": "the error is a return code, and tests/logs/written.txt has the line before it",
    "pt2pt-long-fetch-misplaces": "it corrupts the heap, and the rank dies in some later call",
    "ompio-sync-refused": "the error is a return code, which the library does not print",
    "romio-colon-in-name": "the error is a return code, which the library does not print",
    "romio-end-before-view": "the error is a return code, which the library does not print",
    "romio-external32": "it corrupts the heap, and the rank dies in some later call",
    "romio-misreads-datatypes": "it corrupts the heap, and the rank dies in some later call",
    "romio-nfs-failed-read": "its message is that of intel-failed-read-aborts, which names it",
    "ompio-threads-share-requests": "it is a rare race, which mostly ends in a hang",
    "no-window-component": "its message is that of lone-rank-window, which names it",
    "intel-window-needs-communicator": "the rank dies of a signal, and Intel MPI prints no stack",
    "rdma-own-unit-unset": "its message is that of window-misused, which names it",
    "regions-not-joined": "its message is that of window-misused, which names it",
    "ucx-fence-waits-for-outsider": "the error is a return code, which the library does not print",
    "rdma-uneven-nodes": "it mostly gives wrong data, and else whatever the wrong target leads to",
    "size-zero-base": "the crash is in the program's own code",
    "window-base-misaligned": "the crash is in the program's own code",
    "window-attach-failure-ignored": "the crash is in the next call on the window, whichever that is",
    "ucx-threaded-flush-crash": "it is a rare race, so its message is the frame that its signature names",
}


def test_every_crash_and_error_has_a_message_from_its_own_output():
    loud = {d.name for d in CATALOGUE for s in d.signatures if {"crash", "error"} & set(s.symptoms)}
    assert loud - {path.stem for path in LOGS.glob("*.log")} == set(WITHOUT_A_LOG)


def test_every_entry_can_be_reached():
    named = {name for d in CATALOGUE for message in d.messages for name in message.otherwise}
    assert [
        d.name for d in CATALOGUE if not (d.signatures or d.triggers or d.messages or d.name in named)
    ] == []


def test_a_message_with_several_causes_says_how_to_tell_them_apart():
    text = explained("srun: error: n1: task 3: Bus error\n")
    assert text.startswith("Are my results wrong? The job was stopped")
    assert "One message, several causes." in text
    assert "`df $TMPDIR` shows little room: tmpdir-full" in text


def test_a_possible_cause_neither_condemns_a_run_nor_clears_it():
    crash = "[ 2] mca_btl_vader.so(mca_btl_vader_poll_handle_frag+0x91)\n"
    assert explained(VADER.decode() + crash).startswith("Are my results wrong? That depends on the cause")
    assert explained(crash + COLLISION.decode()).startswith("Are my results wrong? They may be.")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('only_if = "a"\notherwise.tmpdir-ful = "b"', "`otherwise` has 'tmpdir-ful'"),
        ('otherwise.tmpdir-full = "b"', "`otherwise` needs `only_if`"),
        ('needles = ["y"]', "unknown key `needle`"),
    ],
)
def test_a_bad_message_names_its_fault(tmp_path, keys, cause):
    opening = 'format = 2\ntitle = "t"\neffect = "safe"\nresults = "r"\ncause = "c"\n'
    (tmp_path / "mine.toml").write_text(f'{opening}[[message]]\nneedle = "x"\n{keys}\n')
    assert cause in rmaguard("explain", env={"RMAGUARD_DEFECTS": tmp_path}).stderr


NOISE = (
    st.sampled_from(["", "3: ValueError: bad step", "Error: no input", "7: Error: lost (errno 5)"])
    | st.text()
)


@given(st.lists(st.tuples(st.integers(0, 12), NOISE), max_size=8))
def test_the_lines_of_other_ranks_never_hide_a_collision(insertions):
    lines = COLLISION.decode().splitlines()
    for place, noise in insertions:
        lines.insert(place, noise)
    with suppress(NotText):
        assert "window-name-collision" in names_in("\n".join(lines).encode())


@given(st.binary(max_size=300), st.integers(0, 6000), st.integers(200, 5000))
def test_the_chunk_size_changes_nothing(noise, padding, chunk):
    before = b"step 1\n" * 600 + noise + b"x" * padding + b"\n"
    expected = found_in(COLLISION)[0]
    content = before + COLLISION + before + COLLISION
    assert found_in(content, chunk=chunk) == [
        (expected[0], expected[1] + before.count(b"\n"), 2 * expected[2])
    ]


@given(st.lists(st.text(st.characters(min_codepoint=32, max_codepoint=0xD7FF))), st.integers(1, 50))
def test_a_second_reader_gets_whole_lines(lines, chunk):
    text = "step 1\n" * 600 + "".join(f"{line}\n" for line in lines)
    blocks = list(log_of(text.encode(), chunk=chunk))
    assert "".join(blocks) == text
    assert all(block.endswith("\n") for block in blocks if block)


PACKED = gzip.compress(b"".join(b"step %d\n" % step * 9 + COLLISION for step in range(40)))


@given(st.integers(2, len(PACKED) - 1))
def test_a_cut_gzip_keeps_every_hit_before_the_cut(length):
    intact = zlib.decompressobj(31).decompress(PACKED[:length])
    assert found_in(PACKED[:length]) == found_in(intact)
    list(log := log_of(PACKED[:length]))
    assert log.is_cut


@given(st.sampled_from([b"", b"\xff\xfe", PACKED[:10], PACKED[:300], PACKED]), st.binary())
def test_any_bytes_are_read_or_refused(start, rest):
    with suppress(NotText):
        sightings_in(start + rest)


def test_a_cut_gzip_is_answered_and_said_to_be_cut(tmp_path):
    (path := tmp_path / "job.gz").write_bytes(PACKED[:-100])
    done = rmaguard("explain", "--log", path)
    assert done.returncode == 2
    assert done.stdout.startswith("Are my results wrong? They may be.")
    assert "job.gz is cut off" in words(done.stdout)


def zipped(content):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as files:
        files.writestr("job.out", content)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("pack", "cause"),
    [
        (lzma.compress, "xz -dc"),
        (zipped, "unzip -p"),
        (bz2.compress, "bzip2 -dc"),
        (lambda content: gzip.compress(zipped(content)), "it is compressed"),
        (lambda content: random.Random(1).randbytes(9000), "it is not text"),
    ],
)
def test_what_is_not_text_is_refused(tmp_path, pack, cause):
    (path := tmp_path / "job.out").write_bytes(pack(COLLISION))
    done = rmaguard("explain", "--log", path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize("between", [["--log"], []])
def test_several_logs_get_one_answer(between):
    first, second = LOGS / "window-name-collision.log", LOGS / "vader-unlink-race.log"
    text = words(rmaguard("explain", "--log", first, *between, second, "-", input=COLLISION.decode()).stdout)
    assert text.startswith("Are my results wrong? They may be.")
    assert f"Seen {first}, line 7" in text
    assert f"Seen {second}, line" in text
    assert "Seen -, line 7" in text
    assert text.count("window-name-collision: ") == 1


def test_a_log_cannot_control_the_terminal(tmp_path):
    done = rmaguard("explain", "--log", "-", input="\x1b]0;title\x07 unlink(2) /dev/shm/osc_rdma.x\n")
    assert "window-name-collision" in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize("typed", ["window-name-collision", " Window_Name_Collision\r"])
def test_a_defect_by_name(typed):
    text = words(rmaguard("explain", typed).stdout)
    for piece in ("without O_EXCL", "rmaguard run -- mpirun", "Open MPI 5.0.0", "issues/7393"):
        assert piece in text


def test_a_mend_by_name():
    text = words(rmaguard("explain", " Unique_Names").stdout)
    for piece in (
        "Adds the pid",
        "RMAGUARD_DISABLE=unique-names",
        "Cures window-name-collision",
        "Cures twin-job",
    ):
        assert piece in text
    assert "opt-in" not in text
    assert "opt-in" in rmaguard("explain", "reserve pages").stdout
    assert {mend.name for mend in load_mends()} <= set(re.findall(r"[\w-]+", rmaguard("explain").stdout))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["vader-unlink-rase"], "Did you mean vader-unlink-race"),
        (["uniqe-names"], "Did you mean unique-names"),
        (["--log", "/no/such.log", "--log", "/dev/null"], "No such file"),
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
