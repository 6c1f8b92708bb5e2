"""The command line. It imports nothing heavy until a command runs, so that help is quick."""

import io
import os
import sys
from collections.abc import Sequence

from pyspot.cli.parser import build_parser
from pyspot.errors import PyspotError
from pyspot.options import spelled_as_flags

DONE, CHECK_FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Carry out a command, and return its exit status."""
    options = vars(build_parser().parse_args(arguments))
    name = options.pop("command")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack the letters of a name
    try:
        if name in ("analyze", "reproduce", "crosscheck") and not options.get("fixed_instances"):
            from pyspot.rbridge import warm_up

            warm_up()  # R starts while pandas loads
        from pyspot.cli import commands

        with spelled_as_flags():
            passed = getattr(commands, name)(**options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return DONE
    except (PyspotError, OSError) as error:
        print(f"pyspot: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        advice = " The same command resumes." if "study" in options else ""
        print(f"pyspot: interrupted.{advice}", file=sys.stderr)
        return INTERRUPTED
    return CHECK_FAILED if passed is False else DONE
