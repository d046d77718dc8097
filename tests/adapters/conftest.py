import json

import pytest


@pytest.fixture(scope="session")
def facts(shared_data):
    """What other readers found in the real files."""
    return json.loads((shared_data / "formats" / "facts.json").read_text())


@pytest.fixture(scope="session")
def as_file(tmp_path_factory):
    """Writes bytes to a scratch file. Unlike `tmp_path`, it can serve a hypothesis test."""
    path = tmp_path_factory.mktemp("adapters") / "recording"

    def write(content):
        path.write_bytes(content)
        return path

    return write
