import pytest

from tests.models.material import recording


@pytest.fixture(scope="session")
def recordings():
    return [recording(seed, tempo) for seed, tempo in enumerate((104, 112, 120, 132))]


@pytest.fixture(scope="session")
def held_out():
    return [recording(9, 117, "VCVC")]
