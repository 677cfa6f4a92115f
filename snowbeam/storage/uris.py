"""What a URI names, and how much of it may be shown."""

import os
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

_THIS_HOST = re.compile(r"^//(localhost(?=/))?")
_LIKE_A_DATABASE = re.compile(r"^postgres(ql)?:|^[^/:]+:[^/]*@|\bpassword\s*=", re.IGNORECASE)


def as_uri(location: str) -> str:
    """A form of a path or URI that means the same from any working directory."""
    return location if "://" in location else Path(location).absolute().as_uri()


def local_path(uri: str) -> Path | None:
    scheme, colon, rest = uri.partition(":")
    if not colon or scheme.lower() != "file":
        return None
    # Users also type file://relative/path, where the first folder stands in the host's place.
    return Path(os.fsdecode(unquote_to_bytes(os.fsencode(_THIS_HOST.sub("", rest)))))


def path_of(location: str) -> Path | None:
    """For what a user may give as a path or as a URI. None if it is not on this machine."""
    return local_path(location) if "://" in location else Path(location)


def is_like_database(location: str) -> bool:
    """True of a database's address that lacks its ://. Taken for a path, it would be printed with its password."""
    return "://" not in location and bool(_LIKE_A_DATABASE.search(location))


def without_credentials(uri: str) -> str:
    parts = urlsplit(uri)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
