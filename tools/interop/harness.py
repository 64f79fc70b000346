"""What the interop checks share. The program that plays reel's side is the first argument."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class RefusedError(Exception):
    """reel reported an error, as opposed to crashing."""


def reel(*arguments: str | Path) -> str:
    """Runs reel's side and returns what it prints."""
    done = subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True, check=False)
    if done.returncode == 1:
        raise RefusedError(done.stderr)
    done.check_returncode()
    return done.stdout


class InFolder(unittest.TestCase):
    """Gives each check an empty folder."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)


def main() -> None:
    unittest.main(argv=[sys.argv[0], "--verbose", *sys.argv[2:]], warnings="ignore")
