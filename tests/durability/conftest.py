import pytest

from mishaps import forking


@pytest.fixture(scope="session")
def trial():
    with forking() as forked:
        yield forked
