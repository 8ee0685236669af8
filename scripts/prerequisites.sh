# shellcheck shell=bash
# Installs what scripts/quickstart and scripts/test need. Both source this file.

# shellcheck disable=SC2034
check_packages=(
    g++ make cmake pkg-config python3 python3-rich libgtest-dev
    openmpi-bin libopenmpi-dev mpich libmpich-dev libucx-dev
    libhdf5-openmpi-dev libhdf5-mpich-dev python3-jinja2
)

# Installs the Debian packages that are missing. Returns 1 if some stay missing, after saying which.
install_packages() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        echo "This is not a Debian system. It needs its own packages for: $*" >&2
        return 1
    fi
    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return 0
    fi
    if ((EUID != 0)); then
        echo "Some packages are missing. Install them, or ask an admin to:" >&2
        echo "    sudo apt-get install --no-install-recommends ${missing[*]}" >&2
        return 1
    fi
    echo "Installing: ${missing[*]}"
    # One source that cannot be reached need not stop the others.
    apt-get -qq update || true
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-remove --no-install-recommends "${missing[@]}" >/dev/null
}

conda_root=${RMAGUARD_CACHE:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/rmaguard}/conda

# install_from_conda_forge NAME SPEC...: fills $conda_root/NAME. Returns 1 where there is no micromamba.
install_from_conda_forge() {
    local prefix=$conda_root/$1
    shift
    if [[ -e $prefix/installed && $(<"$prefix/installed") == "$*" ]]; then
        return 0
    fi
    command -v micromamba >/dev/null || return 1
    echo "Installing $* from conda-forge into $prefix"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >/dev/null || exit 2
    echo "$*" >"$prefix/installed"
}

# unpack_openmpi RELEASE: fills a folder beside $conda_root. Returns 1 where Debian's unstable suite lacks it.
unpack_openmpi() {
    local folder=${conda_root%/*}/unstable/openmpi-$1 recipe
    recipe=$(cksum <scripts/unpack-openmpi)
    if [[ -e $folder/installed && $(<"$folder/installed") == "$recipe" ]]; then
        return 0
    fi
    echo "Unpacking Open MPI $1 from Debian's unstable suite into $folder"
    rm -rf "$folder"
    if ! scripts/unpack-openmpi "$1" "$folder"; then
        rm -rf "$folder"
        return 1
    fi
    echo "$recipe" >"$folder/installed"
}
