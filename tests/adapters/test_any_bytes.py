"""Spoilt files, for every built-in adapter. tests/endurance/fuzz.py goes on for longer."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from adapters.any_bytes import check_reading, check_storing
from adapters.specimens import SAMPLES, specimens

ADAPTERS = {name: it for name, it in fc.Registry().adapters.items() if (SAMPLES / name).is_dir()}
TRIALS = int(os.environ.get("FLIGHTFUSE_TRIALS", 25))
EXTREMES = b"\0\0\0\0", b"\xff" * 8, b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", b"9" * 20, b"-", b"nan"


def spoilt(content, random):
    """With bytes changed, dropped, put in, or copied from elsewhere, or cut short."""
    for _ in range(random.randint(1, 4)):
        at, origin = (random.randint(0, len(content)) for _ in range(2))
        size = random.choice([1, 1, 2, 4, 8, 50])
        piece = random.choice(
            [random.randbytes(size), random.choice(EXTREMES), content[origin : origin + size], b""]
        )
        replaced = random.choice([*[len(piece)] * 6, 0, size, len(content)])
        content = content[:at] + piece + content[at + replaced :]
    return content


@pytest.mark.parametrize("name", ADAPTERS)
@pytest.mark.parametrize(
    ("check", "trials"), [(check_reading, TRIALS), (check_storing, TRIALS // 8)]
)
def test_any_bytes_give_data_or_a_clear_error(name, check, trials, as_file):
    @settings(max_examples=trials)
    @given(st.randoms(use_true_random=True))  # which hypothesis seeds
    def trial(random):
        check(ADAPTERS[name], as_file(spoilt(random.choice(specimens(name)), random)))

    trial()
