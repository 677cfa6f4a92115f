"""Local files that other processes may be reading."""

import contextlib
import hashlib
import os
import uuid
from pathlib import Path

import platformdirs

_LARGE_BYTES = 2**20


def cache_path(kind: str, uri: str) -> Path:
    """Where the last good copy of `uri` is kept."""
    root = os.environ.get("SNOWBEAM_CACHE_DIR") or platformdirs.user_cache_dir("snowbeam")
    return Path(root, kind, hashlib.sha256(uri.encode()).hexdigest()[:32])


def write_atomically(path: Path, content: bytes | memoryview, *, private: bool = False) -> None:
    """Readers see the whole of `content` or none of it, and it outlasts a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.touch(mode=0o600 if private else 0o666)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            if len(content) > _LARGE_BYTES and hasattr(os, "posix_fadvise"):
                # The next file then reuses these pages of the kernel's cache, which is cheaper than fresh ones.
                with contextlib.suppress(OSError):
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
