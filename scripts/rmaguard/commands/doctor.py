"""rmaguard doctor"""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from rmaguard.node.diagnosis import Check, Demand, diagnose
from rmaguard.node.resources import read_node
from rmaguard.node.stale import find_leftovers, usual_places
from rmaguard.node.storage import diagnose_mount, look_at_mount
from rmaguard.system.sizes import show_size
from rmaguard.system.terminal import paragraph, printable, show

INDENT = " " * 19


def _check_leftovers() -> Check:
    stale = [leftover for leftover in find_leftovers(usual_places(os.environ)) if not leftover.objection]
    if not stale:
        return Check("leftovers", "none of yours")
    finding = f"{len(stale)} of your segments and session directories are stale"
    consequence = f"They take {show_size(sum(leftover.size for leftover in stale))}."
    return Check("leftovers", finding, consequence, "rmaguard clean --yes")


def _describe(check: Check) -> str:
    first = f"{'FAIL' if check.cure else 'ok':<5} {check.subject:<12} "
    lines = [paragraph(f"{check.finding}. {check.consequence}", INDENT, first)]
    if check.cure:
        lines.append(printable(f"{INDENT}Cure: {check.cure}"))
    if check.risk:
        lines.append(paragraph(f"Risk: {check.risk}", INDENT))
    if check.remedy:
        lines.append(f"{INDENT}`rmaguard run` sees to this by itself.")
    return "\n".join(lines)


def main(options: Namespace) -> int:
    demand = Demand(options.ranks_per_node or len(os.sched_getaffinity(0)), options.window_size)
    checks = [*diagnose(read_node(os.environ), demand), _check_leftovers()]
    title = f"For {demand.ranks} ranks on this node, each with {show_size(demand.window_size)} of windows:"
    lines = [title, *map(_describe, checks)]
    if options.io_dir:
        of_files = diagnose_mount(look_at_mount(options.io_dir))
        lines += [printable(f"For files in {options.io_dir}:"), *map(_describe, of_files)]
        checks += of_files
    show("\n".join(lines), sys.stdout)
    return 1 if any(check.cure for check in checks) else 0
