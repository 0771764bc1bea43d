import pytest
from support import EXAMPLES

from faketrace import Scanner
from faketrace.bundle import open_bundles
from faketrace.faces.finder import ROLES, FaceFinder
from faketrace.media import read_pixels
from faketrace.runtime import Hardware


@pytest.fixture(scope="session")
def scanner():
    return Scanner()


@pytest.fixture(scope="session")
def finder():
    return FaceFinder(open_bundles(roles=ROLES), Hardware())


@pytest.fixture(scope="session")
def astronaut():
    return read_pixels(EXAMPLES / "astronaut.png")


@pytest.fixture(scope="session")
def edited():
    return read_pixels(EXAMPLES / "astronaut_edited.png")


@pytest.fixture(scope="session")
def hopper():
    return read_pixels(EXAMPLES / "grace_hopper.jpg")
