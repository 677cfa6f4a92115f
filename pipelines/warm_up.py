"""Imports Beam as cheaply as it can be done, and tunes the interpreter for a job."""

import gc
import os
from importlib import import_module


def warm_up() -> None:
    # numpy would start a thread for each core, for algebra that no job does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once it has freed a block, glibc keeps twice as much for reuse (mallopt(3)). Each batch would else take
    # its working memory from the kernel again, a page at a time.
    bytes(16 * 2**20)
    gc.disable()  # Imports make many objects, and next to no garbage.
    try:
        import_module("transforms")
        import_module("apache_beam.runners.portability.fn_api_runner")
    finally:
        gc.enable()
    calm_garbage_collection()


def calm_garbage_collection() -> None:
    """Events make no reference cycles, so Python's cycle collector would only scan Beam and the caches in vain."""
    gc.freeze()
    gc.set_threshold(100_000)
