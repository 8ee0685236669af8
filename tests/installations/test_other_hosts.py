"""The shim and its settings reach ranks on other hosts, under Slurm, and in containers."""

import os
import re
import shlex
import shutil
import signal

import pytest

from builds import DEBIAN_MPICH, DEBIAN_OPENMPI, OPENMPI_5, on
from driving import RMAGUARD, execute, fired, rmaguard
from namespaces import needs_namespaces, two_hosts
from rmaguard.system.paths import cache_root

APPTAINER = cache_root() / "conda/apptainer/bin"


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with two_hosts(tmp_path_factory.mktemp("hosts")) as pair:
        yield pair


def across_hosts(build, agent):
    """The launcher's command for two ranks on each, and its environment."""
    launcher = build.launch(4)[0]
    options = ["--allow-run-as-root", "--host", "host1:2,host2:2", "--bind-to", "none", "-n", "4"]
    agents = dict.fromkeys(("OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent"), agent)
    return [launcher, *options], {**agents, "OMPI_MCA_mpi_yield_when_idle": "1"}


@needs_namespaces
@on(DEBIAN_OPENMPI, OPENMPI_5)
@pytest.mark.parametrize("way", ["command", "script", "env"])
def test_remote_ranks_are_guarded(build, way, hosts, witness):
    enter, agent = hosts
    launcher, settings = across_hosts(build, agent)
    # A script's own -x must not clash with what brings the guard.
    line = shlex.join(map(str, [*launcher, "-x", "PLANTED=1", witness(build)]))
    ours = [*RMAGUARD, "--mpi", str(build.wrapper)]
    job = {
        "command": [*ours, "run", "--require-guard", "--", *shlex.split(line)],
        "script": [*ours, "run", "--require-guard", "--", "sh", "-c", line],
        "env": ["sh", "-c", f'eval "$({shlex.join(ours)} env)"; {line}'],
    }[way]
    done = execute(*enter, *job, env={**settings, "RMAGUARD_LOG": "1"}, timeout=120)
    assert (done.returncode, done.stdout) == (0, "4 ranks, 0 wrong\n"), done.stderr
    # `env` forwards no log, but there too the witness is wrong on any host that lacks the guard.
    assert way == "env" or {"2", "3"} <= set(re.findall(r"rank (\d) pid \d+: \S+ fired", done.stderr))


SHOW_PRELOADS = "#!/bin/sh\necho $(uname -n) $(grep -oE 'lib(rmaguard.*|resolv)' /proc/$$/maps | sort -u)\n"
GUARD = {"librmaguard.so", "librmaguard-calls.so"}


@pytest.fixture
def show(tmp_path):
    """A program that names its host, and its preloads there. libresolv stands for a user's own."""
    (tmp_path / "show").write_text(SHOW_PRELOADS)
    (tmp_path / "show").chmod(0o755)
    return tmp_path / "show"


def preloads_by_host(done):
    assert done.returncode == 0, done.stderr
    return {host: set(names) for host, *names in map(str.split, done.stdout.splitlines())}


@needs_namespaces
@on(DEBIAN_OPENMPI, OPENMPI_5)
@pytest.mark.parametrize("way", ["run", "env"])
def test_another_hosts_own_preload_is_kept(build, way, hosts, show, tmp_path):
    enter, agent = hosts
    with_profile = tmp_path / "agent"
    with_profile.write_text(agent.read_text().replace("env -i", "env -i LD_PRELOAD=libresolv.so.2"))
    with_profile.chmod(0o755)
    launcher, settings = across_hosts(build, with_profile)
    line, ours = shlex.join([*launcher, str(show)]), [*RMAGUARD, "--mpi", str(build.wrapper)]
    job = {
        "run": [*ours, "run", "--", "sh", "-c", line],
        "env": ["sh", "-c", f"eval $({shlex.join(ours)} env); {line}"],
    }
    done = execute(*enter, *job[way], env=settings, timeout=120)
    assert preloads_by_host(done) == {"host1": GUARD, "host2": {*GUARD, "libresolv"}}


@needs_namespaces
@on(DEBIAN_OPENMPI, OPENMPI_5)
def test_a_host_that_another_daemon_would_start_is_guarded(build, hosts, show):
    """With one branch for each daemon, the third host is what the 66th is otherwise."""
    enter, agent = hosts
    launcher, settings = across_hosts(build, agent)
    # The agent takes every name for the second host.
    line = [launcher[0], "--allow-run-as-root", "--host", "host2,10.77.0.3", "-n", "2", str(show)]
    settings.update(OMPI_MCA_routed_radix="1", PRTE_MCA_rml_base_radix="1")
    job = [*RMAGUARD, "run", "--mpi", build.wrapper, "--", "sh", "-c", shlex.join(line)]
    done = execute(*enter, *job, env=settings, timeout=120)
    assert [set(line.split()) for line in done.stdout.splitlines()] == [{"host2", *GUARD}] * 2, done.stderr


@needs_namespaces
@on(DEBIAN_OPENMPI, OPENMPI_5)
@pytest.mark.parametrize("way", ["appfile", "appfile from a pipe", "delimiter", "tuning file"])
def test_the_guard_gets_past_open_mpis_files_and_lists(build, way, hosts, show, tmp_path):
    enter, agent = hosts
    (launcher, *options), settings = across_hosts(build, agent)
    own, file = "LD_PRELOAD=libresolv.so.2", tmp_path / "file"
    lines = f"--host host1 -n 1 -x {own} {show}\n--host host2 -n 1 -x {own} {show}\n"
    file.write_text(f"-x {own}\n" if way == "tuning file" else lines)
    if way == "delimiter":
        settings.update(OMPI_MCA_mca_base_env_list_delimiter=",", OMPI_MCA_mca_base_env_list=own)
    arguments = {
        "appfile": [*options[:3], "--app", file],
        "appfile from a pipe": [*options[:3], "--app", "/dev/stdin"],
        "delimiter": [*options, show],
        "tuning file": [*options, "--tune", file, show],
    }[way]
    piped = lines * ("pipe" in way)
    done = execute(
        *enter, *RMAGUARD, "run", "--", launcher, *arguments, env=settings, input=piped, timeout=120
    )
    assert preloads_by_host(done) == {host: {*GUARD, "libresolv"} for host in ("host1", "host2")}


@needs_namespaces
@on(DEBIAN_MPICH)
@pytest.mark.parametrize(
    "restriction",
    ["", "-genvnone", "--genvnone", "-genvlist=A", "--envlist A", "HYDRA_ENV=none", "HYDRA_CONFIG_FILE=file"],
)
def test_hydras_remote_ranks_get_both_libraries_and_the_setting(build, restriction, hosts, tmp_path):
    """The ranks start no MPI, since this MPICH can hang in MPI_Finalize over UCX's TCP."""
    enter, agent = hosts
    (tmp_path / "file").write_text("-genv LD_PRELOAD libm.so.6 -genvnone  # the site's\n")
    variables = [] if restriction.startswith("-") else restriction.split()
    options = [] if variables else restriction.split()
    options += ["-launcher", "rsh", "-launcher-exec", agent, "-hosts", "host1,host2", "-n", "2"]
    loaded = "grep -o 'librmaguard.*' /proc/self/maps | sort -u"
    show = f"echo $(uname -n) $MPIR_CVAR_ENABLE_YAKSA_REDUCTION $({loaded})"
    job = [*RMAGUARD, "run", "--", build.launch(2)[0], *options, "/bin/sh", "-c", show]
    done = execute(*enter, "env", "-C", tmp_path, *variables, *job, timeout=120)
    assert done.returncode == 0, done.stderr
    assert {tuple(sorted(line.split())) for line in done.stdout.splitlines()} == {
        tuple(sorted([host, "0", "librmaguard-calls.so", "librmaguard.so"])) for host in ("host1", "host2")
    }


@needs_namespaces
@on(OPENMPI_5)
def test_atomics_stay_atomic_across_hosts(build, hosts, compiled):
    enter, agent = hosts
    launcher, settings = across_hosts(build, agent)
    job = [*launcher, compiled("contention", build=build), "create", "100"]
    done = execute(*enter, *RMAGUARD, "run", "--", *job, env={**settings, "RMAGUARD_LOG": "1"}, timeout=300)
    assert (done.returncode, done.stdout) == (0, "lost 0 wide, 0 narrow, 0 real, 0 pairs\n"), done.stderr
    assert fired(done.stderr, "split-pairs").keys() == {"0", "1", "2", "3"}


@pytest.mark.full
@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("slurmd"), reason="Slurm needs its packages, and root"
)
@on(DEBIAN_OPENMPI, DEBIAN_MPICH)
@pytest.mark.parametrize("export", ["ALL", "NONE"])
def test_ranks_under_srun_are_guarded(build, export, slurm, witness):
    protocol = "pmix" if build == DEBIAN_OPENMPI else "pmi2"
    srun = ["srun", "--immediate=30", f"--mpi={protocol}", f"--export={export}", "-n", "2", witness(build)]
    bare = execute(*slurm, *srun, timeout=120)
    assert bare.returncode == 128 + signal.SIGSEGV or re.fullmatch(r"2 ranks, [1-9]\d* wrong\n", bare.stdout)
    done = execute(
        *slurm, *RMAGUARD, "run", "--mpi", build.wrapper, "--require-guard", "--", *srun, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, "2 ranks, 0 wrong\n"), done.stderr


@pytest.mark.full
@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("slurmd"), reason="Slurm needs its packages, and root"
)
@pytest.mark.parametrize("users", [[], ["LD_PRELOAD=libutil.so.1"]])
def test_what_srun_exports_beside_all_reaches_the_ranks_as_it_does_unguarded(slurm, users):
    setting = "RMAGUARD_WHOLE_JOB"
    srun = ["srun", f"--export=ALL,LD_PRELOAD=libm.so.6,{setting}=0", "printenv", setting, "LD_PRELOAD"]
    bare = execute(*slurm, *users, *srun, timeout=120).stdout
    run = [*RMAGUARD, "run", "--mpi", DEBIAN_OPENMPI.wrapper, "--"]
    guarded = execute(*slurm, *users, *run, *srun, timeout=120).stdout
    assert re.fullmatch(rf"{re.escape(bare.strip())}:\S+/librmaguard.so\n", guarded)


needs_apptainer = pytest.mark.skipif(not APPTAINER.exists(), reason="Apptainer is not installed")


@pytest.fixture
def image(tmp_path):
    image = tmp_path / "image"
    for folder in ("usr", "etc", "tmp", "proc", "sys", "dev", "var/tmp"):
        (image / folder).mkdir(parents=True)
    for folder in ("bin", "lib", "lib64"):
        (image / folder).symlink_to(f"usr/{folder}")
    return image


@needs_namespaces
@needs_apptainer
@pytest.mark.parametrize("name", ["SINGULARITY", "APPTAINER"])
def test_a_sites_binds_and_preloads_stay_in_a_container(name, image, show, shim, tmp_path):
    libraries = shutil.copytree(shim.parent, tmp_path / "a,b")
    settings = {
        "PATH": f"{os.environ['PATH']}:{APPTAINER}",
        f"{name}_BIND": f"/usr,/etc,{show}:/show",
        f"{name}ENV_LD_PRELOAD": "libresolv.so.2",
        "RMAGUARD_LIBRARIES": libraries,
    }
    job = ["apptainer", "--silent", "exec", "--userns", "--contain", "--pwd", "/", image, "/show"]
    done = rmaguard("run", "--", *job, env=settings, timeout=120)
    assert [*preloads_by_host(done).values()] == [{"librmaguard.so", "libresolv"}]


@needs_namespaces
@needs_apptainer
@on(DEBIAN_OPENMPI)
@pytest.mark.parametrize("clean", [False, True])
def test_ranks_in_a_container_are_guarded(build, clean, witness, image):
    # Without the home directory, only `run` can bring the cache inside.
    apptainer = ["apptainer", "--silent", "exec", "--userns", "--no-home", "--pwd", "/", "-B", "/usr,/etc"]
    # A clean environment lacks the launcher's variables too, so the program is then a singleton.
    ranks = 1 if clean else 2
    inside = [*apptainer, *(["--cleanenv"] if clean else []), image]
    settings = {
        **build.settings(),
        "PATH": f"{os.environ['PATH']}:{APPTAINER}",
        "RMAGUARD_LOG": "1",
        "OMPI_MCA_btl_vader_single_copy_mechanism": "emulated",  # Each rank has its own user namespace.
    }
    settings.update({f"APPTAINERENV_{name}": value for name, value in build.settings().items()})
    job = [*build.launch(ranks), *inside, "sh", "-c", 'printenv OMPI_MCA_osc_rdma_max_attach; "$0"']
    done = rmaguard("run", "--require-guard", "--", *job, witness(build), env=settings, cwd="/", timeout=120)
    assert (done.returncode, done.stdout) == (0, "1024\n" * ranks + f"{ranks} ranks, 0 wrong\n"), done.stderr
    assert clean or fired(done.stderr, "swap-under-lock") == {"0": 1, "1": 1}
