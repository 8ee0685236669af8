"""The options that `patch validate` and `patch prepare` share."""

from __future__ import annotations

import shlex
from argparse import Namespace
from dataclasses import replace

from rmaguard.catalogue.defects import Catalogue
from rmaguard.checking.placement import parse_placement
from rmaguard.checking.plan import name_filter
from rmaguard.checking.survey import Request
from rmaguard.checking.user_settings import parse_settings
from rmaguard.patching.choice import BuildChoice
from rmaguard.system.errors import Refusal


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


def across_hosts(request: Request) -> Request:
    """On two simulated hosts, unless it has hosts already."""
    return request if request.placement.hosts else replace(request, placement=parse_placement(None, None, 2))
