import pytest

from fusion_plugins.stacking import networks, trees


@pytest.fixture(scope="module", autouse=True)
def brief_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(networks, "_FEWEST_STEPS", 30)
        patch.setattr(networks, "_MOST_STEPS", 30)
        patch.setattr(trees, "_TREES", 15)
        patch.setattr(trees, "_ROUNDS", 15)
        yield
