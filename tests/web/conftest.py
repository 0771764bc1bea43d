import pytest
from support import serving


@pytest.fixture(scope="session")
def server():
    with serving("--max-upload-mb", 5) as running:
        yield running
