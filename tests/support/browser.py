"""Opens a page in a real browser."""

import html
import json
import os
import re
import shutil

import pytest

from driving import execute


def seen_in_chromium(page, script, width=1400):
    """What the script, which acts as a user, has noted."""
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    assert not re.search(r"""(src|href)=["'](?!#)|@import|url\(""", page.read_text())
    # The page's own policy would keep the script out, and also hide one that a user's text had brought in.
    page.write_text(re.sub("<meta http-equiv.*", "", page.read_text()).replace("</body>", script))
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
    ]
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    options = ["--headless", "--disable-gpu", f"--user-data-dir={page.parent}/profile", *quiet, *offline]
    dom = execute(
        "chromium", *options, f"--window-size={width},900", "--dump-dom", page.as_uri(), timeout=120
    ).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
