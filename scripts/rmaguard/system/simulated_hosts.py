"""Several hosts on one machine, made of namespaces that need no privilege.

Each has its own name, network, /dev/shm, System V segments and boot id. They are joined to each other and to
nothing else. Only a `cat` that reads from this process keeps each alive, and no file is made outside them, so
nothing is left however this process ends.
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from rmaguard.system.errors import Refusal
from rmaguard.system.interruption import stop_if_interrupted
from rmaguard.system.paths import text_or_nothing

DEVICE = "eth0"
EACH_HOST = "{host}"
PRIVATE = Path("/dev/shm")
REMOTE_SHELL = PRIVATE / "rmaguard-ssh"
PACKAGES = {"unshare": "util-linux", "nsenter": "util-linux", "ip": "iproute2"}
PATIENCE = 30.0

# UCX and libfabric tell hosts apart by the boot id, and would use a real fabric's devices in any namespace.
FURNISH = """set -e
hostname "$1"
mount -t tmpfs host /dev/shm
mount -t sysfs host /sys
cover() { printf %s "$2" >/dev/shm/cover; mount --bind /dev/shm/cover "$1"; rm /dev/shm/cover; }
cover /etc/hosts "$2"
cover /proc/sys/kernel/random/boot_id "$3"
for devices in /dev/infiniband /sys/class/infiniband; do
    if [ -d $devices ]; then mount -t tmpfs host $devices; fi
done
ip link set lo up
"""


def host_names(count: int) -> list[str]:
    return [f"host{number}" for number in range(1, count + 1)]


def directories_of(pattern: Path, count: int) -> list[Path]:
    return [Path(str(pattern).replace(EACH_HOST, name)).resolve() for name in host_names(count)]


def _address(index: int) -> str:
    return f"10.77.0.{index + 1}"


def _environment() -> dict[str, str]:
    return {"PATH": f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin", "LC_ALL": "C"}


def _tool(name: str) -> str:
    if found := shutil.which(name, path=_environment()["PATH"]):
        return found
    raise Refusal(f"--simulate-hosts needs the program {name}, from the package {PACKAGES[name]}")


def _entering(keeper: int, spaces: str) -> list[str]:
    """`spaces` has nsenter's letter for each namespace."""
    return [_tool("nsenter"), "--preserve-credentials", "-t", str(keeper), *(f"-{kind}" for kind in spaces)]


def _refusal(said: str) -> Refusal:
    return Refusal(
        f"cannot simulate hosts here: {' '.join(said.split())}. It takes user namespaces without privilege, "
        "which a container or the sysctl user.max_user_namespaces may forbid, and veth and bridge devices"
    )


@contextmanager
def _kept(way_in: Sequence[str], script: str, *arguments: str) -> Iterator[int]:
    """Runs the script in new namespaces, and gives the pid of the process that keeps them."""
    with subprocess.Popen(
        [*way_in, "/bin/sh", "-c", f"{script}\necho ready\nexec cat", "rmaguard-host", *arguments],
        env=_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as keeper:
        said = b""
        for line in keeper.stdout or ():
            if line == b"ready\n":
                break
            said += line
        else:
            raise _refusal(said.decode(errors="replace"))
        yield keeper.pid


def _configure(keeper: int, *commands: str) -> None:
    done = subprocess.run(
        [*_entering(keeper, "Un"), _tool("ip"), "-batch", "-"],
        input="\n".join(commands) + "\n",
        env=_environment(),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise _refusal(done.stderr)


@dataclass(frozen=True)
class SimulatedHosts:
    keepers: Sequence[int]

    @property
    def roots(self) -> list[str]:
        """Each host's file system, as this process sees it."""
        return [f"/proc/{keeper}/root" for keeper in self.keepers]

    def on_first(self, directory: Path) -> list[str]:
        """The words that run a command on the first host, in this directory."""
        return [*_entering(self.keepers[0], "Unmui"), "env", "-C", str(directory)]


def mount_on_each(hosts: SimulatedHosts, pattern: Path) -> None:
    """Lets each host find its own directory of the pattern at the place of the first one's."""
    first, *others = directories_of(pattern, len(hosts.keepers))
    for keeper, own in zip(hosts.keepers[1:], others):
        command = [*_entering(keeper, "Um"), "mount", "--bind", str(own), str(first)]
        done = subprocess.run(command, env=_environment(), capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise Refusal(f"cannot give a simulated host {own}: {' '.join(done.stderr.split())}")


def _install_remote_shell(hosts: SimulatedHosts) -> None:
    """Gives each host a script that takes the place of ssh. It passes on the whole environment."""
    lines = ["#!/bin/sh", 'while [ "${1#-}" != "$1" ]; do shift; done', "host=$1", "shift", "case $host in"]
    lines += [
        f'{name}) exec {shlex.join(_entering(keeper, "nmui"))} /bin/sh -c "$*" ;;'
        for name, keeper in zip(host_names(len(hosts.keepers)), hosts.keepers)
    ]
    lines += ["esac", 'echo "no simulated host is named $host" >&2', "exit 255", ""]
    for script in (Path(f"{root}{REMOTE_SHELL}") for root in hosts.roots):
        script.write_text("\n".join(lines))
        script.chmod(0o700)


def _await_links(hosts: SimulatedHosts) -> None:
    """The kernel takes up to a second to see a link, and UCX passes over a device until then."""
    deadline = time.monotonic() + PATIENCE
    states = [Path(root, "sys/class/net", DEVICE, "operstate") for root in hosts.roots]
    while any(text_or_nothing(state).strip() != "up" for state in states):
        stop_if_interrupted()
        if time.monotonic() > deadline:
            raise _refusal("their network does not come up")
        time.sleep(0.02)


@contextmanager
def simulated_hosts(count: int, shared: Sequence[Path]) -> Iterator[SimulatedHosts]:
    """Hosts that are named as `host_names` says, and all see the `shared` paths."""
    for path in shared:
        if path.resolve().is_relative_to(PRIVATE):
            raise Refusal(f"{path} is out of reach of simulated hosts, since each has its own {PRIVATE}")
    unshare, names = _tool("unshare"), host_names(count)
    table = "127.0.0.1 localhost\n" + "".join(f"{_address(i)} {name}\n" for i, name in enumerate(names))
    with ExitStack() as stack:
        switch = stack.enter_context(_kept([unshare, "-Urn"], ""))
        _configure(switch, "link add name switch type bridge", "link set dev switch up")
        keepers = []
        for index, name in enumerate(names):
            way_in = [*_entering(switch, "U"), unshare, "-nmui"]
            keepers.append(stack.enter_context(_kept(way_in, FURNISH, name, table, f"{uuid.uuid4()}\n")))
            cable = f"link add name {name} type veth peer name {DEVICE} netns {keepers[-1]}"
            _configure(switch, cable, f"link set dev {name} master switch up")
            # An IPv6 address would appear a moment later, and so to some ranks only.
            _configure(
                keepers[-1],
                f"address add {_address(index)}/24 dev {DEVICE}",
                *[f"link set dev {DEVICE} addrgenmode none"] * os.path.isdir("/proc/sys/net/ipv6"),
                f"link set dev {DEVICE} up",
            )
        hosts = SimulatedHosts(keepers)
        _install_remote_shell(hosts)
        _await_links(hosts)
        yield hosts
