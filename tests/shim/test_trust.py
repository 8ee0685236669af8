"""The promises that let a site preload librmaguard.so into every process."""

import re
import shutil

import pytest

from driving import ROOT, execute


def exports_of(library):
    return set(execute("nm", "-Dj", "--defined-only", library).stdout.split())


def test_the_shim_needs_only_an_old_libc_and_exports_only_its_hooks(shim):
    assert re.findall(r"NEEDED +(\S+)", execute("objdump", "-p", shim).stdout) == ["libc.so.6"]
    hooks = re.findall(r"^HOOK .*?(\w+)\(", (ROOT / "shim/base/hooks.cpp").read_text(), re.MULTILINE)
    assert exports_of(shim) == set(hooks)
    imports = execute("nm", "-Dj", "--undefined-only", shim).stdout
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", imports)) <= 17
    assert not re.search(r"alloc|printf|strdup", imports)


def test_the_shim_names_no_path_of_its_own_that_could_be_planted(shim):
    """It writes only beside what MPI has made, to the user's log, and in the folders that it is given."""
    paths = set(re.findall(r"(?m)^/\w\S*$", execute("strings", shim).stdout))
    names_in_that_folder = {"/creator.", "/exposures.", "/cmdline", "/stat"}
    assert paths - names_in_that_folder <= {
        "/dev/shm",
        "/dev/shm/",
        "/open_mpi.",
        "/proc/",
        "/proc/self/cmdline",
        "/proc/self/exe",
        "/proc/self/fd/",
        "/tmp",
        "/var/tmp",
    }
    assert "/var/tmp" in paths


def test_a_planted_link_is_never_written_through(start_rank, tmp_path):
    victim = tmp_path / "victim"
    victim.write_text("precious")
    for name in ("log", "vader_segment.vm.0.2cf60001.3", "osc_rdma.vm.2cf60001.4"):
        (tmp_path / name).symlink_to(victim)
    rank = start_rank(RMAGUARD_LOG=str(tmp_path / "log"))
    for name in ("vader_segment.vm.0.2cf60001.3", "osc_rdma.vm.2cf60001.4"):
        assert rank.ask("create", tmp_path / name).startswith(f"{tmp_path / name}.rmaguard-")
    assert victim.read_text() == "precious"


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("clang++"), reason="libFuzzer needs Clang")
def test_fuzzing_finds_no_fault_in_path_matching(tmp_path):
    sources = [ROOT / "tests/shim/paths_fuzzer.cpp", ROOT / "shim/runtime/mpi_paths.cpp"]
    flags = ["-std=c++17", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    built = execute("clang++", *flags, f"-I{ROOT}/shim", *sources, "-o", tmp_path / "fuzzer")
    assert built.returncode == 0, built.stderr
    (tmp_path / "seeds").mkdir()
    for place, path in enumerate(
        ["/t/ompi.vm.0/pid.7/1/vader_segment.vm.2c.3", "osc_sm.v.2c.0.4.rmaguard-1-2"]
    ):
        (tmp_path / "seeds" / str(place)).write_text(path)
    done = execute(tmp_path / "fuzzer", "-seed=1", "-runs=3000000", "-max_len=120", "seeds", cwd=tmp_path)
    assert done.returncode == 0, done.stderr[-3000:]
