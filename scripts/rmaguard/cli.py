"""The command line. Each command's module is imported only when it runs, so that `run` starts quickly."""

from __future__ import annotations

import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from rmaguard.commands.arguments import build_parsers, overridden, with_values_attached
from rmaguard.system.errors import Interrupted, Refusal
from rmaguard.system.inheritance import recover_inheritance

ANYWHERE = ("explain", "env", "report", "diff", "jobs", "completion")


def main(arguments: Sequence[str]) -> int:
    # Python has None for a stream that is closed, and print would then take standard output for the other.
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = build_parsers()[()].parse_args(with_values_attached(arguments))
    if options.command == "run" and sys.platform == "linux":
        options.signals = recover_inheritance()
    for option in overridden(arguments, options):
        print(f"rmaguard: {option} is given more than once, and only the last counts", file=sys.stderr)
    if folders := getattr(options, "defects", None):
        # Through the environment they reach the commands that this one starts.
        folders = [*(os.path.abspath(folder) for folder in folders), os.environ.get("RMAGUARD_DEFECTS", "")]
        os.environ["RMAGUARD_DEFECTS"] = ":".join(folders)
    try:
        if sys.platform != "linux" and options.command not in ANYWHERE:
            raise Refusal(
                f"{options.command} needs Linux. Here you can use `rmaguard explain --log FILE` on a job's "
                "output, and `rmaguard env` for the settings"
            )
        module = importlib.import_module(f"{__package__}.commands.{options.command.replace('-', '_')}")
        status: int = module.main(options)
        sys.stdout.flush()
        return status
    except Refusal as refusal:
        print(f"rmaguard: {refusal}", file=sys.stderr)
        return 2
    except (Interrupted, KeyboardInterrupt) as stop:
        print("rmaguard: interrupted", file=sys.stderr)
        return 128 + (stop.signal_number if isinstance(stop, Interrupted) else signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as problem:
        # Python's own status for this, 1, would read as a finding.
        print(f"rmaguard: {problem}", file=sys.stderr)
        return 2
