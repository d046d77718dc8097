import random
import string
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import fusion_core as fc
from fusion_adapters.radar.asterix import Asterix
from fusion_adapters.recorder.ulog.adapter import ULog
from fusion_adapters.video.container import Video
from fusion_adapters.video.stills import Stills

ADAPTERS = (ULog, Asterix, Video, Stills)


def claimants(head, name="file"):
    return [adapter for adapter in ADAPTERS if adapter.recognises(Path(name), head)]


@given(st.text(string.printable + "°µé"), st.integers(1, 500))
@example("0,1.5,2.5\n", 5000)
@example("The free stream velocity\n", 1)
@example("G", 5000)
@example("#EXTM3U\n#EXTINF:1,\nclip.ts\n", 1)
@example("ffconcat version 1.0\nfile clip.mp4\n", 1)
def test_text_is_not_claimed_whatever_its_name(text, repeats):
    for name in ("a.ulg", "a.ast", "a.mp4", "a.jpg"):
        assert not claimants((text * repeats).encode(), name)


@pytest.mark.parametrize("size", [8, 100, 2000, 65536])
def test_random_bytes_are_not_claimed(size):
    generator = random.Random(size)
    assert not any(claimants(generator.randbytes(size)) for _ in range(1000))


def test_a_photograph_in_mp4_boxes_is_not_a_video():
    assert not claimants(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")


@pytest.mark.parametrize("adapter", ADAPTERS)
@pytest.mark.parametrize("content", [b"", b"time,alt\n0,1\n", bytes(1000)])
def test_a_file_of_another_format_is_an_error_that_names_it(adapter, content, as_file):
    path = as_file(content)
    with pytest.raises(fc.InputError, match=path.name):
        list(adapter().read(path))


def test_importing_the_adapters_loads_no_decoder():
    imports = "; ".join(f"import {adapter.__module__}" for adapter in ADAPTERS)
    check = "import sys; assert not {'av', 'PIL', 'pyulog', 'aviconv_asterix'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"{imports}; {check}"], check=True)


def test_each_real_file_is_claimed_by_its_own_adapter_alone(shared_data):
    owners = {".ulg": [ULog], ".ast": [Asterix], ".mp4": [Video], ".mov": [Video], ".ts": [Video]}
    owners |= {".srt": [Video], ".pcap": [Asterix]}
    for path in filter(Path.is_file, (shared_data / "formats").rglob("*")):
        with path.open("rb") as file:
            assert claimants(file.read(65536)) == owners.get(path.suffix.lower(), []), path
