"""The options that `patch validate`, `prepare` and `export` share."""

from __future__ import annotations

import shlex
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.placement import parse_placement
from rmaguard.checking.plan import name_filter
from rmaguard.checking.survey import Request
from rmaguard.checking.user_settings import parse_settings
from rmaguard.patching.choice import BuildChoice
from rmaguard.system.errors import Refusal
from rmaguard.system.paths import require_writable


def choice_of(options: Namespace, default_source: str | None = None) -> BuildChoice:
    if (options.before is None) != (options.after is None):
        raise Refusal("--before and --after go together")
    source = default_source if options.source is None and options.before is None else options.source
    if (options.before is None) == (source is None):
        raise Refusal("give either --source X, or --before PREFIX and --after PREFIX")
    if source is None and (options.configure or options.whole):
        raise Refusal("--configure and --whole are for a build from --source")
    try:
        arguments = [word for text in options.configure for word in shlex.split(text)]
    except ValueError as problem:
        raise Refusal(f"--configure cannot be split into words: {problem}") from None
    return BuildChoice(source, options.mpi, arguments, options.whole, options.before, options.after)


def request_of(options: Namespace, catalogue: Catalogue) -> Request:
    only = [options.only] if options.only else []
    name_filter(only, catalogue)
    placement = parse_placement(None, None, options.simulate_hosts)
    settings = parse_settings(options.env)
    return Request(only, None, options.full, settings, options.jobs, guarded=False, placement=placement)


def across_hosts(request: Request, hosts: int) -> Request:
    """On that many simulated hosts, unless it has hosts already."""
    if request.placement.hosts or not hosts:
        return request
    return replace(request, placement=parse_placement(None, None, hosts))


def require_new_folder(out: Path) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise Refusal(f"{out} exists, and nothing is overwritten: name a new folder with --out")
    require_writable(out / "file" if out.exists() else out)
