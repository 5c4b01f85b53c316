"""What a test does when something that it needs from outside the repository is absent."""

import os

import pytest


def lacking(kind, reason):
    """Skip. Under CI, fail, unless `MAMMOVIEWER_CI_WITHOUT` admits that this kind is absent."""
    admitted = os.environ.get("MAMMOVIEWER_CI_WITHOUT", "").split()
    (pytest.fail if os.environ.get("CI") and kind not in admitted else pytest.skip)(reason)
