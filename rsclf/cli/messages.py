"""Showing the log on standard error, and showing an error as a message and not a traceback."""

import errno
import io
import logging
import platform
import signal
import sys
import threading
from typing import Any

import click

from rsclf.errors import RsclfError

BAD_INPUT = 2
INTERRUPTED, TERMINATED = 130, 143


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds the run as Ctrl-C does."""


def _terminate(*_: object) -> None:
    raise _Terminated


class _StderrHandler(logging.Handler):
    """Prints each log record on standard error, with "Warning:" before a warning."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # print() follows sys.stderr, which a live progress bar replaces.
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


class FriendlyGroup(click.Group):
    """A group of commands that shows rsclf's log, and gives each error a message and a status."""

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        log, handler = logging.getLogger("rsclf"), _StderrHandler()
        level, propagate = log.level, log.propagate
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False
        in_main_thread = threading.current_thread() is threading.main_thread()
        on_sigterm = signal.signal(signal.SIGTERM, _terminate) if in_main_thread else None
        try:
            return super().invoke(ctx)
        except RsclfError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT)
        except BrokenPipeError:
            raise
        except OSError as error:
            click.echo(f"Error: {_describe(error)}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt as interrupt:
            click.echo(f"\nInterrupted. {interrupt}".rstrip(), err=True)
            ctx.exit(TERMINATED if isinstance(interrupt, _Terminated) else INTERRUPTED)
        finally:
            if on_sigterm is not None:
                signal.signal(signal.SIGTERM, on_sigterm)
            log.removeHandler(handler)
            log.setLevel(level)
            log.propagate = propagate


def _describe(error: OSError) -> str:
    """Return an error of the operating system as its file, its cause and a fix."""
    # Of a file that could not be replaced, the second name is the one that the user knows.
    name = error.filename2 or error.filename
    place = f"{name}: " if name else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        fix = "Free some space and run the same command again."
    elif error.errno == errno.EACCES and platform.system() == "Windows":
        # There a file cannot be replaced while another program has it open.
        fix = "Close it in any other program, such as Excel, or check its permissions."
    else:
        fix = "Check the path and its permissions."
    notes = "".join(f" {note}" for note in getattr(error, "__notes__", []))
    return f"{place}{error.strerror or error}.\n{fix}{notes}"
