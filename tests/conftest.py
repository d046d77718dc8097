from pathlib import Path

import pytest
from hypothesis import settings

import fusion_core as fc
from campaigns import cruise, flight

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Public flight data, kept beside the checkout because its licences vary."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public test data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    return [flight(folder, f"healthy-{seed}", cruise(seed)) for seed in range(10)]


@pytest.fixture(scope="session")
def model(baseline):
    return fc.fit(baseline)
