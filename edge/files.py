"""Output that appears whole or not at all, whatever interrupts it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.errors import BadInput


def check_writable(*paths: str | Path | None) -> None:
    """Refuse a path that cannot be written now, rather than after the work is done."""
    for path in (Path(path) for path in paths if path is not None):
        if path.is_dir():
            raise BadInput(f"{path} is a folder; give the name of a file")
        if not path.parent.is_dir():
            raise BadInput(f"cannot write {path}: there is no folder {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise BadInput(f"cannot write {path}: permission denied")


def write_atomically(path: str | Path, data: bytes | str, *, mode: int = 0o666) -> None:
    check_writable(path)
    content = data.encode(errors="replace") if isinstance(data, str) else data
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must stay one
        Path(path).write_bytes(content)
        return
    try:
        with staged(path) as draft:
            draft.touch(mode, exist_ok=False)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from error


def write_private(path: str | Path, data: bytes) -> None:
    """For a signature, or anything else that only its owner may read."""
    write_atomically(path, data, mode=0o600)


@contextmanager
def staged(path: str | Path) -> Iterator[Path]:
    """A name beside `path` to build a file or a folder under. It becomes `path` on success."""
    final = Path(path).resolve()
    draft = final.with_name(f".draft-{os.urandom(6).hex()}")
    try:
        yield draft
        draft.replace(final)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)
