"""Finds files, here or in a bucket, with Arrow's file systems. Beam's would import Beam."""

import glob
from collections.abc import Iterator
from datetime import timedelta

from pyarrow import fs

from snowbeam.cloud import google_cloud, s3
from snowbeam.storage.uris import path_of

_BRIEFLY = timedelta(seconds=30)


def find_files(source: str) -> Iterator[tuple[fs.FileSystem, fs.FileInfo]]:
    if path := path_of(source):
        system, path = fs.LocalFileSystem(), path.expanduser()
        names = [str(path)] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    else:
        scheme, _, name = source.partition("://")
        system, names = _bucket_system(scheme.lower()), [name.rstrip("/")]
    matches = [match for match in system.get_file_info(names) if match.type != fs.FileType.NotFound]
    if not matches:
        raise FileNotFoundError(f"nothing matches {source}")
    # A glob may match both a folder and its files.
    files: dict[str, fs.FileInfo] = {}
    for match in matches:
        inside = [match] if match.is_file else system.get_file_info(fs.FileSelector(match.path, recursive=True))
        files |= {
            each.path: each for each in inside if each.is_file and "/." not in each.path[len(match.path.rstrip("/")) :]
        }
    return ((system, files[name]) for name in sorted(files))


def _bucket_system(scheme: str) -> fs.FileSystem:
    if scheme == "s3":
        if not (endpoint := s3.endpoint()):
            return fs.S3FileSystem()
        # Arrow would ask a metadata server for whatever it is not told.
        keys = s3.given_keys()
        return fs.S3FileSystem(
            endpoint_override=endpoint,
            region=s3.region(),
            access_key=keys.get("access_key_id"),
            secret_key=keys.get("secret_access_key"),
            session_token=keys.get("session_token"),
        )
    if scheme != "gs":
        raise ValueError(f"cannot read {scheme}://. Give a path, or a gs:// or s3:// address.")
    if host := google_cloud.emulator("STORAGE_EMULATOR_HOST"):
        return fs.GcsFileSystem(anonymous=True, scheme="http", endpoint_override=host, retry_time_limit=_BRIEFLY)
    return fs.GcsFileSystem(retry_time_limit=_BRIEFLY)
