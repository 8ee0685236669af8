"""rmaguard completion: the scripts are made from the parser, so they cannot fall behind it."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator

from rmaguard.catalogue.defects import load_catalogue
from rmaguard.catalogue.mends import load_mends
from rmaguard.commands.arguments import build_parsers

BASH = """_rmaguard() {{
    local word command='' words
    for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
        case $word in
        --) return ;;
        {commands}) command=$word ;;
        esac
    done
    case $command in
{branches}
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}")
}}
complete -o default -F _rmaguard rmaguard"""


def _vocabularies() -> Iterator[tuple[str, list[str]]]:
    """The words that may follow each command: its options, and its own commands."""
    parsers = build_parsers()
    for words, parser in parsers.items():
        options = re.findall(r"--[\w-]+", parser.format_usage())
        yield (
            "".join(words[-1:]),
            ["--help", *options, *(inner[-1] for inner in parsers if inner and inner[:-1] == words)],
        )


def main(options: argparse.Namespace) -> int:
    vocabularies = dict(_vocabularies())
    vocabularies["explain"] += [d.name for d in load_catalogue() if re.fullmatch(r"[\w-]+", d.name)]
    vocabularies["explain"] += sorted({mend.name for mend in load_mends()})
    if options.shell == "fish":
        for command, words in vocabularies.items():
            condition = f"__fish_seen_subcommand_from {command}" if command else "__fish_use_subcommand"
            print(f"complete -c rmaguard -n '{condition}' -a '{' '.join(words)}'")
        return 0
    branches = (f"    '{command}') words='{' '.join(words)}' ;;" for command, words in vocabularies.items())
    script = BASH.format(commands=" | ".join(filter(None, vocabularies)), branches="\n".join(branches))
    if options.shell == "zsh":
        script = "autoload -U +X bashcompinit && bashcompinit\n" + re.sub(
            r"mapfile .* <\((.*)\)", r"COMPREPLY=($(\1))", script
        )
    print(script)
    return 0
