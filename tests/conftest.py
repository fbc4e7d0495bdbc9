import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder with the public `cohorts/` and `messages/`."""
    folder = os.environ.get("HEMACAST_REFERENCE_DATA")
    if not folder:
        pytest.skip("HEMACAST_REFERENCE_DATA is not set")
    return Path(folder).resolve()
