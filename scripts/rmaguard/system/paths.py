"""Where rmaguard finds its sources, and where it may write."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from rmaguard.system.errors import Refusal
from rmaguard.system.sizes import show_size

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the sources inside the package. Everywhere else the package is their scripts/rmaguard.
SOURCE_ROOT = PACKAGE / "tree" if (PACKAGE / "tree").is_dir() else PACKAGE.parents[1]


def is_safe_for_mpi(directory: str) -> bool:
    """Whether the path has no comma. Open MPI 4 splits its session path at commas and deletes each part."""
    return "," not in directory and "," not in os.path.realpath(directory)


def temporary_root(environment: Mapping[str, str]) -> Path:
    for candidate in (environment.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"):
        usable = candidate and os.path.isdir(candidate) and os.access(candidate, os.W_OK | os.X_OK)
        if candidate and usable and is_safe_for_mpi(candidate):
            return Path(candidate).resolve()
    raise Refusal("there is no writable temporary directory without a comma in its path: set TMPDIR to one")


def _named_cache() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "rmaguard")
    return Path(os.environ.get("RMAGUARD_CACHE") or usual).absolute()


def cache_root() -> Path:
    """The writable cache: the configured one, or else a private directory under TMPDIR."""
    chosen, directory = os.environ.get("RMAGUARD_CACHE"), _named_cache()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if os.access(directory, os.W_OK):
            return directory
    except OSError:
        pass
    if chosen and not os.path.isdir(directory / "builds"):
        raise Refusal(f"RMAGUARD_CACHE is {chosen}, which is not a writable directory")
    return private_directory(temporary_root(os.environ) / f"rmaguard-cache-{os.getuid()}")


def caches_to_read() -> Iterator[Path]:
    """The configured cache, even if it is read-only, and then the writable one if that differs."""
    yield _named_cache()
    if (writable := cache_root()) != _named_cache():
        yield writable


def private_directory(directory: Path) -> Path:
    """Makes a directory with a known name in a public place, unless another user got there first."""
    if not os.path.lexists(directory):
        directory.mkdir(mode=0o700, exist_ok=True)
    status = directory.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise Refusal(f"{directory} is not a private directory of yours")
    return directory


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def require_writable(*paths: Path | None) -> None:
    """Raises Refusal for an unwritable output path, so that a long check does not lose its results."""
    for path in filter(None, paths):
        folder = path.resolve().parent
        if path.is_dir():
            raise Refusal(f"cannot write {path}: it is a directory")
        if not _is_stream(path) and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise Refusal(f"cannot write {path}: {folder} is not a writable directory")


def write_atomically(path: Path, text: str) -> None:
    target = path.resolve()
    draft = path if _is_stream(path) else target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        draft.write_text(text, encoding="utf-8")
        if draft != path:
            draft.replace(target)
    except OSError as problem:
        if draft != path:
            draft.unlink(missing_ok=True)
        raise Refusal(f"cannot write {path}: {problem.strerror}") from None


def text_or_nothing(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def read_at_most(path: Path, size: int) -> bytes:
    """The content of a file that the user has named. It may be a pipe."""
    try:
        with path.open("rb") as file:
            content = file.read(size + 1)
    except OSError as problem:
        raise Refusal(f"cannot read {path}: {problem.strerror}") from None
    if len(content) > size:
        raise Refusal(f"{path} is larger than {show_size(size)}")
    return content
