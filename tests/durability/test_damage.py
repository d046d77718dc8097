"""A flipped bit or a missing file is found when it is read, and named."""

import json
import random
import shutil

import pytest

import fusion_core as fc
from browsing import serving
from campaigns import biased, cruise
from fusion_core.labels import label_ledger
from fusion_core.report.index import read_results
from sorties import write_table

LEAK = [fc.Label("a", 10, 20, "leak")]


@pytest.fixture(scope="module")
def whole(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    model.save(folder / "model")
    log = write_table(folder / "a.csv", biased(cruise(3, 20), "oil (psi)", -9, 10))
    fc.run_campaign(log, folder / "out", model)
    return folder


@pytest.fixture
def out(whole, tmp_path):
    return shutil.copytree(whole / "out", tmp_path / "out")


def damages(file, flips):
    """Leaves the file with one flipped bit after another, then missing, then whole again."""
    content, chance = file.read_bytes(), random.Random(0)
    for _ in range(flips):
        flipped = bytearray(content)
        flipped[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        file.write_bytes(flipped)
        yield
    file.unlink()
    yield
    file.write_bytes(content)


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_in_a_model(whole, model, tmp_path, name):
    folder, plugins = shutil.copytree(whole / "model", tmp_path / "model"), fc.Registry()
    for _ in damages(folder / name, 30):
        try:  # a digit beyond a float's precision changes nothing
            assert fc.load_model(folder, plugins=plugins).standard == model.standard
            assert name == "model.json"
        except fc.InputError as error:
            assert name in str(error)


def test_in_a_verdict_whose_flight_stays_in_the_index(out):
    expected = read_results(out)[0]
    for _ in damages(out / "a/verdict.json", 50):
        verdicts, failures = read_results(out)
        assert verdicts == expected or "verdict.json" in failures["a"]


def test_in_any_file_of_the_scores(out):
    for file in filter(lambda it: it.is_file(), [*(out / "a/a.scores.zarr").rglob("*")]):
        for _ in damages(file, 3):
            with pytest.raises(fc.InputError, match=r"a\.scores\.zarr: is missing or damaged"):
                fc.evaluate(out, LEAK)


def test_in_the_figures_which_a_review_then_draws_again(out, caplog):
    for _ in damages(out / "a/figures.json", 1):
        caplog.clear()
        with serving(out) as client:
            assert client.send("/a/report.html")[0] == 200
        assert "figures.json: is missing or damaged" in caplog.text


@pytest.mark.parametrize("name", ["verdict.json", "figures.json", "a.scores.zarr/score/zarr.json"])
def test_the_next_run_mends_it(whole, model, out, name):
    (file := out / "a" / name).write_bytes(file.read_bytes()[1:])
    assert not fc.run_campaign(whole / "a.csv", out, model)[0].skipped
    assert json.loads(file.read_bytes())


def test_in_a_reviewers_labels(tmp_path, caplog):
    with label_ledger(tmp_path / "labels.csv").editing() as rows:
        rows.append({"flight": "sortie-1", "start": "12.5", "end": "30.0", "label": "leak"})
    content, expected = (
        (tmp_path / "labels.csv").read_bytes(),
        fc.Label("sortie-1", 12.5, 30, "leak"),
    )
    for at in range(content.index(b"\n"), len(content)):
        for bit in (1, 16):
            caplog.clear()
            (file := tmp_path / f"{at}-{bit}.csv").write_bytes(
                content[:at] + bytes([content[at] ^ bit]) + content[at + 1 :]
            )
            try:
                assert [*fc.read_labels(file)] == [expected] or file.name in caplog.text
            except fc.InputError as error:
                assert file.name in str(error)


def test_a_spreadsheet_may_save_the_labels_its_own_way(tmp_path, caplog):
    with label_ledger(file := tmp_path / "labels.csv").editing() as rows:
        rows.append({"flight": "a", "start": "12.5", "end": "30.0", "label": "leak"})
    file.write_text(file.read_text().replace(",", ";").replace("30.0", "30").replace(".", ","))
    assert [*fc.read_labels(file)] == [fc.Label("a", 12.5, 30, "leak")] and not caplog.text


def test_a_signature_that_was_altered_passes_no_flight(out):
    with serving(out) as client:
        client.sign("a", "rejected")
        file = out / "signatures.csv"
        file.write_text(file.read_text().replace("rejected", "accepted"))
        assert 'failures="1"' in client.send("/junit.xml")[1]
        assert "signatures.csv has been edited or damaged" in client.send("/a/report.html")[1]
