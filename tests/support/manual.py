"""The files that docs/contributing.md gives as its examples."""

import re
import sys

from driving import ROOT, execute


def add_examples_to(checkout):
    """Each is a block of code that follows its path and a colon."""
    text = (ROOT / "docs/contributing.md").read_text()
    examples = re.findall(r"(?s)`([\w/-]+\.(?:[ch]pp|toml))`:\n\n```\w+\n(.*?)```", text)
    assert len(examples) == 3
    for path, content in examples:
        (checkout / path).write_text(content)
    done = execute(sys.executable, checkout / "scripts/update-docs")
    assert done.returncode == 0, done.stderr
