"""Where every form of the command starts. This file and __init__.py must parse under any Python 3."""

import sys


def main() -> int:
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.stderr.write("rmaguard needs Python 3.9 or later: load one, as with `module load python`.\n")
        return 2
    from rmaguard import cli

    return cli.main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
