"""Opening a model, results or settings runs no code, takes little memory, and writes in OUT."""

import hashlib
import io
import json
import shutil
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import fusion_core as fc
from campaigns import cruise
from fusion_core.config import load_config
from fusion_core.documents import MODEL, RESULT
from fusion_core.flight.manifest import Manifest
from fusion_core.labels import label_ledger
from fusion_core.plugin import state
from fusion_core.review.anchors import Anchor
from fusion_core.settings import read_settings
from mishaps import command
from sorties import saver, write_table


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """With a module that can be imported, and must never be."""
    (tmp_path / "theirs.py").write_text("open('ran', 'w').close()\nclass Theirs: ...")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "a.csv", cruise(5, 20))
    yield tmp_path
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def forged(model):
    """Saves the model with changes, under checksums that match."""

    def forge(change=lambda body: None, **arrays):
        model.save(folder := Path("model"))
        change(body := MODEL.read(folder))
        if arrays:
            with zipfile.ZipFile(folder / "arrays.npz", "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in arrays.items():
                    archive.writestr(f"{name}.npy", content)
        body["arrays_sha256"] = hashlib.sha256((folder / "arrays.npz").read_bytes()).hexdigest()
        MODEL.write(folder, body)
        return folder

    return forge


def npy(shape, kind="<f8", data=b""):
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue() + data


@pytest.mark.parametrize(
    "entry",
    [
        {"name": "theirs:Theirs", "origin": "theirs.py"},
        {"kind": "commands", "name": "demo"},
        {"pickled": True, "state": {"pickle_": [*b"ctheirs\nTheirs\n."]}},
        {"options": {"estimator": "theirs:Theirs"}},
        {"state": {"a_": {"$array": "nowhere"}}},
        {"state": {"a_": {"$objects": [{"$array": "array_0"}] * 1000}}},
        {"version": "one"},
    ],
)
def test_a_model_cannot_bring_a_plugin_or_a_layout_of_its_own(forged, entry):
    with pytest.raises(fc.InputError, match=r"^model"):
        fc.load_model(forged(lambda body: body["plugins"][0].update(entry)))


@pytest.mark.parametrize(
    "content, cause",
    [
        (npy((10**11,)), "declares more than it holds"),
        (npy((10**11,), "|V0"), "declares more than it holds"),
        (npy((1,), "|O", b"ctheirs\nTheirs\n."), "Object arrays"),
        (npy((2**21,), data=bytes(2**24)), "A model may have"),
        (b"junk", "is not laid out"),
    ],
    ids=range(5),
)
def test_a_models_arrays_are_checked_before_they_are_unpacked(forged, monkeypatch, content, cause):
    folder, plugins = forged(array_0=content), fc.Registry()
    monkeypatch.setattr(state, "_MOST_BYTES", 2**23)
    tracemalloc.start()
    try:
        with pytest.raises(fc.InputError, match=rf"arrays\.npz: .*{cause}"):
            fc.load_model(folder, plugins=plugins)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def test_a_model_cannot_ask_for_an_endless_grid(forged):
    with pytest.raises(fc.InputError, match=r"model\.json: .* rate"):
        fc.load_model(forged(lambda body: body["schema"].update(rate=1e12)))


@pytest.mark.parametrize(
    "text",
    [
        '[detectors."theirs:Theirs"]',
        '[detectors."theirs.py"]',
        'plugins = ["theirs.py"]',
        '[detectors.density_kmeans]\nestimator = "theirs:Theirs"',
        "[derived]\nx = \"__import__('theirs')\"",
        '[derived]\nx = "egt.__class__"',
        '[limits.egt]\nmax = 1\nwhen = "[x for x in egt]"',
        f'[derived]\nx = "{"(" * 5000}1{")" * 5000}"',
        f'[derived]\nx = "{"-" * 50000}1"',
        f'[derived]\nx = "1{"+1" * 50000}"',
        "a = " + "[" * 5000,
        "a" + ".a" * 100_000 + " = 1",
        "#" * 2**21,
        "rate = " + "9" * 5000,
    ],
    ids=range(14),
)
def test_settings_cannot_name_code_or_be_endless(text):
    Path("fusion.toml").write_text(text)
    code, said = command(["fit", "a.csv", "-o", "model", "--config", "fusion.toml"])
    assert code == 2 and said.startswith("error: fusion.toml") and len(said) < 2000, said[:500]


def test_a_flight_cannot_name_code():
    Path("flight.toml").write_text('[sources.a]\npath = "a.csv"\nformat = "theirs:Theirs"')
    with pytest.raises(fc.InputError, match="theirs:Theirs"):
        fc.open_flight("flight.toml")


@pytest.mark.parametrize("name", ["../../../../up", "..", "{here}/root"])
def test_names_in_files_choose_no_path(here, model, name):
    name, out = name.format(here=here), Path("deep/er/out")
    Path("flight.toml").write_text(f'[sources."{name}"]\npath = "a.csv"')
    Path("fusion.toml").write_text(f'[limits."{name}"]\nchannel = "egt"\nmax = 1')
    fc.run_campaign("a.csv", out, model, "fusion.toml")
    RESULT.write(out / "a", RESULT.read(out / "a") | {"flight": name})
    (out / "labels.csv").write_text(f"flight,start,end,label\n{name},1,2,{name}\n")
    (out / "failures.csv").write_text(f"flight,error,file\n{name},{name},{name}\n")
    before = {*here.parent.glob("*"), *here.rglob("*")}
    command(["ingest", "flight.toml", "-o", f"{out}/it.zarr"])
    command(["evaluate", str(out), "--labels", f"{out}/labels.csv"])
    assert fc.run_campaign("a.csv", out, model)[0].report == out / "a/report.html"
    added = {*here.parent.glob("*"), *here.rglob("*")} - before
    assert all(path.is_relative_to(here / out) for path in added)


def test_a_link_in_a_store_brings_no_file_into_the_output(here):
    fc.ingest("a.csv", "theirs.zarr")
    Path("theirs.zarr/native/key").symlink_to(here / "theirs.py")
    with pytest.raises(fc.InputError, match="native/key: is a link"):
        fc.ingest("theirs.zarr", "mine.zarr")


@pytest.mark.parametrize(
    "change", [{"events": 1}, {"events": [{}]}, {"sources": []}, {"flight": 1}]
)
def test_a_verdict_of_another_layout_is_listed_as_a_failure(model, change):
    fc.run_campaign("a.csv", out := Path("out"), model)
    shutil.copytree(out / "a", out / "theirs")
    RESULT.write(out / "theirs", RESULT.read(out / "a") | change)
    assert fc.run_campaign("a.csv", out, model)[0].skipped
    assert "theirs/verdict.json: is not laid out" in (out / "junit.xml").read_text()
    with pytest.raises(fc.InputError, match=r"theirs/verdict\.json"):
        fc.evaluate(out, [fc.Label("a", 1, 2, "leak")])


def test_a_document_that_is_nested_without_end_is_refused():
    Path("model").mkdir()
    Path("model/model.json").write_text("[" * 100_000)
    with pytest.raises(fc.InputError, match=r"model\.json is missing or damaged"):
        fc.load_model("model")


def mangled(sample):
    """With pieces of it cut out, or replaced by bytes or by awkward values."""
    words = [b"nan", b"inf", b"-1e999", b'"', b"[", b"{}", b"[]", b"\n", b",", b"=", b"true", b"''"]
    pieces = st.binary(max_size=3) | st.sampled_from(words)
    edits = st.lists(st.tuples(st.integers(0, len(sample)), st.integers(0, 9), pieces), max_size=3)

    def apply(chosen):
        content = sample
        for at, length, piece in chosen:
            content = content[:at] + piece + content[at + length :]
        return content

    return edits.map(apply) | st.binary(max_size=60)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    return saver(tmp_path_factory.mktemp("fuzz"), "labels.csv")


ANCHOR = Anchor("recorder", "ab12", 5.0, 20.0)
TYPED = b"flight,start (s),end,label,recording\na,1.5,20,leak,r1\nb,0,3,nominal,\n"
REVIEWED = (
    "flight,start,end,label,decision,event,by,time,anchor,flightfuse\n"
    f"a,1.5,20,leak,confirmed,oil,Ada,2025-01-01T00:00:00Z,{ANCHOR},v1 00000000\n"
).encode()
FUSION = b"""rate = 5
[false_alarms]
review = 0.3
[derived]
x = { expression = "max(egt, 2) ^ 2", unit = "K" }
[limits.egt]
max = 1
when = "airborne and x > 1"
[[decision.rules]]
when = { cnn = "high" }
weight = 1
[detectors.cnn]
seed = 1
"""
FLIGHT = b"""reference = "a"
[sources.a]
path = "a.csv"
site = { latitude = 1, longitude = 2 }
[channels."*/egt"]
limits = [0, 900]
[aircraft]
weighed = 2024-01-01
"""


@given(mangled(TYPED) | mangled(REVIEWED))
@example(REVIEWED.replace(b"20.0 ppm", b"-1000000 ppm"))
@example(REVIEWED.replace(b"1.5", b"1" * 100_000 + b"x"))
def test_any_bytes_give_labels_or_a_clear_error(save, content):
    with suppress(fc.InputError):
        label_ledger(save(content)).read()
    with suppress(fc.InputError):
        for label in fc.read_labels(save(content)):
            assert label.flight and label.start <= label.end
            assert not label.anchor or np.isfinite(label.anchor.move(1, ANCHOR))


@given(mangled(FUSION), mangled(FLIGHT))
def test_any_bytes_give_settings_or_a_clear_error(save, fusion, flight):
    with suppress(fc.InputError):
        config = load_config(save(FUSION, "model.toml")).overlaid_with(
            load_config(save(fusion, "fusion.toml"))
        )
        assert json.loads(config.model_dump_json())["rate"] > 0
    with suppress(fc.InputError):
        assert isinstance(read_settings(save(flight, "flight.toml"), Manifest), Manifest)
