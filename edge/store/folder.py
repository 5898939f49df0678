"""The state folder: where it is, who may read it, and the lock that makes one process its owner."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from edge.errors import BadInput, EdgeError

SYSTEM_FOLDER = Path("/var/lib/edge-verify")


class Folder:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or _default()).absolute()
        self.database = self.path / "store.db"
        self.key = self.path / "device.key"
        self.settings = self.path / "settings.toml"

    def lock(self) -> BinaryIO:
        """Make the folder private and take it, until the file returned is closed."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = self.path.stat().st_mode
        if mode & stat.S_ISVTX:
            raise BadInput(f"{self.path} is shared by all users; give the state its own folder")
        if mode & 0o077:
            self.path.chmod(0o700)
        lock = open_private(self.path / "lock")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            raise EdgeError(
                f"another edge-verify is using {self.path}; stop it, or name another --state",
                code="state-in-use",
            ) from None
        return lock

    @contextmanager
    def socket_address(self) -> Iterator[str]:
        """A name for the control socket that fits in 108 bytes, however deep the folder is."""
        descriptor = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield f"/proc/self/fd/{descriptor}/control.sock"
        finally:
            os.close(descriptor)


def open_private(path: Path) -> BinaryIO:
    """Open or create a file that only its folder's owner can read, even under sudo."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    owner = path.parent.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        os.fchown(descriptor, owner.st_uid, owner.st_gid)
    return os.fdopen(descriptor, "r+b")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a private file so that a power cut leaves either all of it or what was there."""
    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)
    try:
        with open_private(draft) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    parent = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(parent)
    finally:
        os.close(parent)


def _default() -> str | Path:
    if named := os.environ.get("EDGE_VERIFY_STATE"):
        return named
    if SYSTEM_FOLDER.exists():
        return SYSTEM_FOLDER
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "edge-verify"
