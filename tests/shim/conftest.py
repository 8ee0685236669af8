import os
import subprocess
import sys
from pathlib import Path

import pytest


class MockRank:
    def __init__(self, process, log):
        self.process = process
        self._log = log

    def tell(self, action, path=""):
        print(action, path, file=self.process.stdin, flush=True)

    def answer(self):
        return self.process.stdout.readline().rstrip("\n")

    def ask(self, action, path=""):
        self.tell(action, path)
        return self.answer()

    def log(self):
        return self._log.read_text() if self._log.exists() else ""


@pytest.fixture
def start_rank(shim, compiled, tmp_path):
    opal = compiled("mock_opal", "-shared", "-fPIC")
    processes = []

    def start(preload="", **variables):
        log = tmp_path / f"log.{len(processes)}"
        lists = {"LD_PRELOAD": f"{shim.name} {preload}", "LD_LIBRARY_PATH": str(shim.parent)}
        process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("mock_rank.py"), opal],
            env={**os.environ, **lists, "RMAGUARD_LOG": str(log), **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        processes.append(process)
        return MockRank(process, log)

    yield start
    for process in processes:
        process.kill()
        process.communicate()
