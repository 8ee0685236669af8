"""What `run` reads and changes in a launcher's command: its options, and never an application's words."""

import os
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driving import execute
from rmaguard.guard import containers
from rmaguard.guard.choice import Guard
from rmaguard.mpi.families import launcher_of
from rmaguard.mpi.launchers import hydra, mpirun, srun
from rmaguard.mpi.launchers.command_line import joined
from rmaguard.mpi.launchers.hydra import Hydra
from rmaguard.mpi.launchers.mpirun import Mpirun
from rmaguard.mpi.launchers.prefixes import place_of_program
from rmaguard.mpi.launchers.srun import Srun
from rmaguard.mpi.release import Release

GUARD = Guard([Path("/librmaguard.so")], {})
LAUNCHERS = {"mpirun": Mpirun(is_orte=True), "mpiexec": Hydra(), "srun": Srun()}
# What each launcher or runtime would take for its own.
BAIT = [
    *("-x", "LD_PRELOAD=x.so", "--mca", "mca_base_env_list", "A", "--app", "/etc/passwd", "-n", "300"),
    *("-genv", "-env", "LD_PRELOAD", "-genvnone", "-envnone", "-configfile", "--export", "--export=A"),
    *("-e", "--cleanenv", "--", "-", "", "srun", "mpirun", "osc_rdma_max_attach", "--tune"),
]


def forwarded(words, **users):
    """With OURS for the guard's library."""
    environment = {**users, **GUARD.changes(users)}
    words = LAUNCHERS[words[0]].forward(words, environment, ["LD_PRELOAD"], GUARD.merge)
    return [word.replace("/librmaguard.so", "OURS") for word in words]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("mpirun -n 1 a : -n 1 b", "mpirun -x LD_PRELOAD -n 1 a : -x LD_PRELOAD -n 1 b"),
        ("mpirun a :", "mpirun -x LD_PRELOAD a :"),
        ("mpirun -q --wdir . -x LD_PRELOAD=x.so a", "mpirun -q --wdir . -x LD_PRELOAD=x.so:OURS a"),
        ("mpirun --later 7 -x LD_PRELOAD=x.so a", "mpirun --later 7 -x LD_PRELOAD=x.so:OURS a"),
        ("mpirun --later ./a -x LD_PRELOAD=x.so", "mpirun -x LD_PRELOAD --later ./a -x LD_PRELOAD=x.so"),
        ("mpirun --mca mca_base_env_list A a", "mpirun --mca mca_base_env_list 'A;LD_PRELOAD' a"),
        (
            "mpirun -mca mca_base_env_list_delimiter , -mca mca_base_env_list A a",
            "mpirun -mca mca_base_env_list_delimiter , -mca mca_base_env_list A,LD_PRELOAD a",
        ),
        ("mpiexec -n 2 a", "mpiexec -n 2 a"),
        ("mpiexec -genv LD_PRELOAD x.so a", "mpiexec -genv LD_PRELOAD x.so:OURS a"),
        ("mpiexec -launcher ssh -env LD_PRELOAD=x.so a", "mpiexec -launcher ssh -env LD_PRELOAD=x.so:OURS a"),
        ("mpiexec --GENV=LD_PRELOAD=x.so a", "mpiexec --GENV=LD_PRELOAD=x.so:OURS a"),
        ("mpiexec --genvnone a", "mpiexec -genv LD_PRELOAD OURS --genvnone a"),
        ("mpiexec -genvlist=A a", "mpiexec -genv LD_PRELOAD OURS -genvlist=A a"),
        ("mpiexec -genvlist A,LD_PRELOAD a", "mpiexec -genvlist A,LD_PRELOAD a"),
        ("mpiexec a : -envnone b", "mpiexec a : -env LD_PRELOAD OURS -envnone b"),
        (
            "mpiexec -genvnone -env LD_PRELOAD x.so a : -envall b : c",
            "mpiexec -genv LD_PRELOAD OURS -genvnone -env LD_PRELOAD x.so:OURS a"
            " : -env LD_PRELOAD own.so:OURS -envall b : c",
        ),
        ("srun -lun4 -J test --exp=NONE a", "srun -lun4 -J test --exp=LD_PRELOAD=OURS a"),
        ("srun -K --exclusive a --export A", "srun -K --exclusive a --export A"),
        ("srun a --export A : --export B b", "srun a --export A : --export B,LD_PRELOAD=OURS b"),
    ],
)
def test_the_preload_is_forwarded_and_the_users_goes_only_where_it_went(typed, expected):
    assert forwarded(typed.split(), LD_PRELOAD="own.so") == shlex.split(expected)


@pytest.mark.parametrize("launcher", ["mpirun -q -n 2", "mpiexec -l -n 2", "srun -l --ntasks=2"])
@given(st.lists(st.sampled_from(BAIT)), st.lists(st.sampled_from(BAIT)))
def test_an_applications_arguments_change_nothing_and_are_not_changed(launcher, first, second):
    def job(one, other):
        return [*launcher.split(), "a", *one, ":", "-n", "3", "b", *other]

    plain = forwarded(job(["FIRST"], ["SECOND"]))
    filled = [new for word in plain for new in {"FIRST": first, "SECOND": second}.get(word, [word])]
    command = job(first, second)
    assert forwarded(command) == filled
    assert (
        LAUNCHERS[command[0]].ranks(command, {}),
        LAUNCHERS[command[0]].settings(command, {}).keys() & {"LD_PRELOAD", "OMPI_MCA_osc_rdma_max_attach"},
    ) == (5, set())


@pytest.mark.parametrize("grammar", [mpirun.GRAMMAR, hydra.GRAMMAR, srun.GRAMMAR, containers.AFTER_VERB])
@given(st.lists(st.sampled_from([*BAIT, ":"]) | st.text("-=nexKlé ", max_size=5)))
def test_any_command_is_put_together_as_it_was_typed(grammar, words):
    assert joined(grammar.parts(words)) == words


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("true env", 0),
        ("env -u A B=1 nice -n 5 timeout 9 true sh", 9),
        ("env -C /tmp ./app sh", 3),
        ("perf stat -d true", 3),
        ("nice", 1),
    ],
)
def test_the_program_is_found_behind_prefixes(command, program):
    assert place_of_program(command.split()) == program


@pytest.mark.parametrize(
    ("delimiter", "version", "listing", "expected"),
    [
        (",", "4.1.4", "A=1;2,LD_PRELOAD=x.so", "A=1;2,LD_PRELOAD=x.so:/librmaguard.so,B"),
        (":", "4.1.4", "LD_PRELOAD=x.so", "LD_PRELOAD=x.so /librmaguard.so:B"),
        (",", "5.0.7", "A", "A;LD_PRELOAD;B"),
        ("", "4.1.4", "", "LD_PRELOAD;B"),
    ],
)
def test_open_mpis_list_keeps_its_delimiter(delimiter, version, listing, expected):
    environment = {mpirun.ENV_LIST: listing, f"{mpirun.ENV_LIST}_delimiter": delimiter}
    release = Release("openmpi", "Open MPI", version)
    assert launcher_of(release).forward(["mpirun", "a"], environment, ["LD_PRELOAD", "B"], GUARD.merge)[
        1:
    ] == ["a"]
    assert environment[mpirun.ENV_LIST] == expected


def test_a_tuning_file_is_the_users_word_too(tmp_path):
    (tmp_path / "tune").write_text("-x LD_PRELOAD=x.so --mca osc_rdma_max_attach 8\n")
    command = ["mpirun", "--tune", str(tmp_path / "tune"), "a"]
    assert forwarded(command)[1:3] == ["-x", "LD_PRELOAD=x.so:OURS"]
    assert LAUNCHERS["mpirun"].settings(command, {})["OMPI_MCA_osc_rdma_max_attach"] == "8"


def agent(**variables):
    return [*LAUNCHERS["mpirun"].forward_unseen(variables).values()]


@pytest.mark.parametrize("awkward", ["a b", "a;b", "$(a)", "a'b"])
def test_the_launch_agent_holds_no_value_that_a_shell_would_read(awkward):
    assert agent(LD_PRELOAD="/a.so", RMAGUARD_LOG=awkward) == agent(LD_PRELOAD="/a.so")
    assert agent(LD_PRELOAD="a.so", LD_LIBRARY_PATH=awkward) == []


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "tcsh", None])
@pytest.mark.parametrize("own", [[], ["libm.so.6", "libc.so.6"]])
def test_the_launch_agent_keeps_a_hosts_own_preloads(shell, own):
    """Without a shell it runs under a scheduler, which has forwarded the guard with the environment."""
    if shell and not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    line = agent(LD_PRELOAD="libdl.so.2")[0].replace(" orted", " printenv LD_PRELOAD")
    preloads = " ".join(own if shell else [*own, "libdl.so.2"])
    start = ["env", f"LD_PRELOAD={preloads}"] if preloads else ["env", "-u", "LD_PRELOAD"]
    done = execute(*start, *([shell, "-c", line] if shell else line.split(" ")))
    assert (done.stdout.replace(":", " ").split(), done.stderr) == ([*own, "libdl.so.2"], "")


@pytest.mark.parametrize("daemon", ["prted", "ompi-prted"])
def test_the_launch_agent_starts_the_daemon_that_the_installation_has(daemon, tmp_path):
    (tmp_path / daemon).symlink_to(shutil.which("printenv"))
    settings = Mpirun(is_orte=False).forward_unseen({"RMAGUARD_LOG": "1"}, str(tmp_path / "mpirun"))
    line = settings["PRTE_MCA_prte_launch_agent"]
    # The second is what a daemon gets that is to start others.
    whole, cut = (
        execute(
            *words.split(), "RMAGUARD_LOG" if "=" in words else "PATH", env={"PATH": f"{tmp_path}:/usr/bin"}
        )
        for words in (line, line.partition("=")[0])
    )
    assert (whole.stdout, cut.stdout) == ("1\n", f"{tmp_path}:/usr/bin\n")


@pytest.mark.parametrize(
    ("prefix", "site"),
    [
        ("usr/lib64/openmpi", f"etc/openmpi-{os.uname().machine}"),
        ("usr/lib64/openmpi3", f"etc/openmpi3-{os.uname().machine}"),
        ("usr/lib64/openmpi", "usr/lib64/openmpi/etc"),
        ("opt/openmpi", "opt/openmpi/etc"),
    ],
)
def test_a_sites_settings_are_read_where_its_packages_keep_them(prefix, site, tmp_path):
    (tmp_path / site).mkdir(parents=True)
    (tmp_path / site / "openmpi-mca-params.conf").write_text("osc = ^ucx\n")
    command = [str(tmp_path / prefix / "bin/mpirun"), "app"]
    assert Mpirun(is_orte=True).settings(command, {"HOME": str(tmp_path)}) == {"OMPI_MCA_osc": "^ucx"}


def inside(command, **users):
    environment = {**users, **GUARD.changes(users)}
    words = [os.path.join("/nowhere", word) if word == "apptainer" else word for word in command.split()]
    return containers.container_settings(words, environment, ["LD_PRELOAD"], ["/lib"], GUARD.merge)


@pytest.mark.parametrize(
    ("command", "users", "is_clean"),
    [
        ("apptainer exec image app -e --cleanenv", {}, False),
        ("mpirun -n 2 app -C : apptainer -s exec -B /a --cleanenv=false image app", {}, False),
        ("apptainer -c my.conf exec -B /a -ce image app", {}, True),
        ("apptainer run --pwd / --compat image", {}, True),
        ("apptainer exec image app", {"SINGULARITY_CLEANENV": "true"}, True),
    ],
)
def test_only_the_runtimes_own_options_clean_its_environment(command, users, is_clean):
    preloads = inside(command, LD_PRELOAD="own.so", **users)["APPTAINERENV_LD_PRELOAD"]
    assert preloads == "own.so:" * (not is_clean) + "/librmaguard.so"


def test_a_word_that_starts_no_container_sets_nothing():
    assert inside("./app --runtime apptainer") == {}


def test_singularitys_variables_are_extended_and_not_hidden():
    found = inside("apptainer exec image", SINGULARITY_BIND="/site", SINGULARITYENV_LD_PRELOAD="x.so")
    assert found == {"SINGULARITY_BIND": "/site,/lib", "SINGULARITYENV_LD_PRELOAD": "x.so:/librmaguard.so"}


@pytest.mark.parametrize(
    ("given", "exported", "expected", "expected_export"),
    [
        ("srun -n 2 a", None, "srun -n 2 a", None),
        ("srun --export=ALL,A=1 a", None, "srun --export=ALL,A=1 a", None),
        ("srun --export=none a", None, "srun --export=LD_PRELOAD a", None),
        ("srun --export A,LD_PRELOAD=x.so a", None, "srun --export A,LD_PRELOAD=x.so:/ours.so a", None),
        ("job.sh --export=A", "NONE", "job.sh --export=A", "LD_PRELOAD"),
    ],
)
def test_sruns_list_of_exports_is_extended(given, exported, expected, expected_export, tmp_path):
    environment = {"LD_PRELOAD": "/ours.so", **({"SLURM_EXPORT_ENV": exported} if exported else {})}
    merge = Guard([tmp_path.parents[-1] / "ours.so"], {}).merge
    assert " ".join(Srun().forward(given.split(), environment, ["LD_PRELOAD"], merge)) == expected
    assert environment.get("SLURM_EXPORT_ENV") == expected_export


@pytest.mark.parametrize(
    ("given", "users", "expected"),
    [
        ("--export=ALL,LD_PRELOAD=x.so a", {}, "--export=ALL,LD_PRELOAD=x.so:OURS a"),
        (
            "a : --export=LD_PRELOAD=x.so,all b : --export=NONE c",
            {},
            "--export=ALL,LD_PRELOAD=OURS a : --export=LD_PRELOAD=x.so:OURS,all b"
            " : --export=LD_PRELOAD=OURS c",
        ),
        ("a", {"SLURM_EXPORT_ENV": "ALL,LD_PRELOAD=x.so"}, "--export=ALL,LD_PRELOAD=x.so:OURS a"),
        ("--export=ALL,LD_PRELOAD=x.so a", {"LD_PRELOAD": "own.so"}, "--export=ALL,LD_PRELOAD=x.so:OURS a"),
    ],
)
def test_only_the_users_own_environment_wins_over_a_list_with_all(given, users, expected):
    environment = {**users, **GUARD.changes(users)}
    words = Srun().forward(["srun", *given.split()], environment, ["LD_PRELOAD"], GUARD.merge)
    assert " ".join(words[1:]).replace("/librmaguard.so", "OURS") == expected
    assert ("LD_PRELOAD" in environment) == ("LD_PRELOAD" in users)
