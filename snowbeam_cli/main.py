"""Parses the command line, runs the command, and turns its errors into messages and exit codes."""

import argparse
import io
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from snowbeam.errors import ConfigError, Unavailable
from snowbeam.version import VERSION
from snowbeam_cli import commands

INCOMPLETE, WRONG_USAGE, INTERRUPTED = 1, 2, 130

_DESCRIPTION = """A Snowplow-compatible event pipeline.

examples:
  snowbeam demo
  snowbeam up

docs/first-hour.md walks through them."""


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return INTERRUPTED


def _run(argv: Sequence[str] | None) -> int:
    top = parser()
    arguments, unknown = top.parse_known_args(argv)
    if "run" not in arguments:
        top.print_help()
        return WRONG_USAGE
    if "beam_arguments" in arguments:
        arguments.beam_arguments = unknown
    elif unknown:
        top.error(f"unrecognized arguments: {' '.join(unknown)}")
    _log_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)  # Events hold any text, whatever the locale.
    try:
        code: int = arguments.run(arguments)
        sys.stdout.flush()
    except (ConfigError, Unavailable) as error:
        print(f"snowbeam: {str(error).partition(' [while running')[0]}", file=sys.stderr)
        return WRONG_USAGE if isinstance(error, ConfigError) else INCOMPLETE
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INCOMPLETE
    return code


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_is_not_reported_later)
    logging.basicConfig(format="%(message)s", level=logging.WARNING, handlers=[handler])
    logging.getLogger("snowbeam").setLevel(logging.INFO)


def _is_not_reported_later(record: logging.LogRecord) -> bool:
    """Beam logs a traceback for an error that it then raises, and ours get a sentence instead."""
    return not (record.exc_info and isinstance(record.exc_info[1], ConfigError | Unavailable | KeyboardInterrupt))


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="snowbeam",
        description=_DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        suggest_on_error=True,
    )
    top.add_argument("--version", action="version", version=f"snowbeam {VERSION}")
    subparsers = top.add_subparsers(title="commands", metavar="COMMAND")
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{name}")
        description = module.__doc__ or ""
        command = subparsers.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return top
