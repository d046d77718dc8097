import gzip
import io

import numpy as np
import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import fusion_core as fc
from fusion_plugins.stacking.command import predict, train
from fusion_plugins.stacking.records import RecordsModel
from fusion_plugins.stacking.sheets import Sheet

app = typer.Typer()
app.command()(train)
app.command()(predict)


def command(*words):
    return CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False).stdout


def predictions(path, model, *more):
    return pl.read_csv(io.StringIO(command("predict", path, "-m", model, *more)))


def saved(folder, frame, name="records.csv", **options):
    frame.write_csv(folder / name, **options)
    return folder / name


def pumps(seed, count=12):
    """Each runs hot before its last day, and is read once a day."""
    random = np.random.default_rng(seed)
    lives = random.integers(30, 50, count)
    left = np.concatenate([np.arange(life)[::-1] for life in lives])
    day = np.repeat(lives, lives) - left
    return pl.DataFrame(
        {
            "Pump": np.repeat([f"{n:03}" for n in range(count)], lives),
            "Date": (np.datetime64("2024-01-01") + day).astype(str),
            "Heat (degC)": (60 + 30 * np.exp(-left / 8) + random.normal(0, 1, len(left))).round(2),
            "Oil": random.choice(["thin", "thick"], len(left)),
            "State": np.where(left == 0, "seized", "ok"),
        }
    ), left


@pytest.fixture(scope="module")
def ahead(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    options = "--target", "state", "--unit", "pump", "--time", "date", "--horizon", 7
    said = command(
        "train", saved(folder, pumps(0)[0]), "-o", folder / "m", *options, "--history", 16
    )
    assert "fault (84)" in said
    assert "Taken as marking a fault: seized." in said
    assert "On held-out units" in said
    return folder / "m"


def test_it_warns_within_the_horizon_whatever_the_order_of_rows(ahead, tmp_path):
    new, left = pumps(1, 3)
    found = predictions(saved(tmp_path, new.drop("State")), ahead)
    assert found.columns == ["Pump", "Date", "chance"]
    assert (
        found["chance"].filter(left < 6).min() > 0.8 > 0.1 > found["chance"].filter(left > 11).max()
    )
    assert predictions(saved(tmp_path, new.reverse()), ahead).reverse().equals(found)


def test_a_table_saved_another_way_gives_the_same_chances(ahead, tmp_path):
    new = pumps(1, 3)[0]
    usual = predictions(saved(tmp_path, new), ahead)["chance"]
    other = new.with_columns(pl.col("Heat (degC)") + 273.15).rename({"Heat (degC)": "HEAT (K)"})
    path = saved(tmp_path, other[:, ::-1], separator=";", decimal_comma=True)
    np.testing.assert_allclose(predictions(path, ahead)["chance"], usual, atol=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda it: it.rename({"Oil": "Oils"}), "no column 'Oil'. Did you mean 'Oils'"),
        (lambda it: it.with_columns(Date=pl.lit("01/02/2024")), "day first or month first"),
        (lambda it: it.with_columns(Pump=pl.col("Pump").shift()), "'Pump' is empty in row 1"),
        (lambda it: it.rename({"Heat (degC)": "Heat (kg)"}), "learned it in degC"),
        (lambda it: it.with_columns(pl.lit("?").alias("Heat (degC)")), "'Heat' has no numbers"),
    ],
)
def test_a_table_that_does_not_fit_the_model_is_explained(ahead, tmp_path, change, message):
    with pytest.raises(fc.InputError, match=message):
        predictions(saved(tmp_path, change(pumps(1, 2)[0])), ahead)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 2\n", "cannot be read"),
        (gzip.compress(b"")[:10] + b"\xff" * 9, "cannot be read"),
        (gzip.compress(b"1 2\n" * 300), "the limit is"),
    ],
    ids=["not gzip", "damaged", "too long"],
)
def test_a_bad_table_without_a_header_is_explained(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr("fusion_plugins.stacking.sheets._LONGEST_TEXT", 1000)
    (path := tmp_path / "records.txt.gz").write_bytes(content)
    with pytest.raises(fc.InputError, match=message):
        Sheet(path, header=False)


def test_the_last_column_is_the_class_and_a_header_is_optional(tmp_path):
    frame, left = pumps(0, 4)
    frame = frame.select("Heat (degC)", "Oil", state=pl.Series(np.where(left < 5, 1, 0)))
    path = saved(tmp_path, frame, include_header=False, separator=" ")
    command("train", path, "-o", tmp_path / "m", "--no-header")
    found = predictions(path, tmp_path / "m", "--no-header")
    assert found.columns == ["row", "prediction", "chance of 0", "chance of 1"]
    assert (found["prediction"] == frame["state"]).mean() > 0.95


def test_units_that_ran_to_failure_need_no_target(tmp_path):
    path = saved(tmp_path, pumps(0, 4)[0].drop("State"))
    options = "--unit", "Pump", "--time", "Date", "--horizon", 7, "--run-to-failure"
    assert "fault (32)" in command("train", path, "-o", tmp_path / "m", *options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--horizon", 5], "needs --unit and --time"),
        (["--target", "Heat"], "is not a class"),
        (["--unit", "Pump"], "Too few examples: .* is in 2 group"),
        (["--target", "Oil", "--unit", "Pump", "--time", "Date", "--horizon", 5], "every row"),
    ],
)
def test_what_cannot_be_learned_is_explained(tmp_path, options, message):
    with pytest.raises(fc.InputError, match=message):
        command("train", saved(tmp_path, pumps(0, 2)[0]), "-o", tmp_path / "m", *options)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    "dates",
    [
        ("12/01/2024", "13/01/2024"),
        ("1/12/2024", "1/13/2024"),
        ("12 Jan 2024", "13 Jan 2024"),
        ("2024-01-12", "2024-01-13T00:00:00Z"),
        ("2024-01-12 02:00:00+02:00", "2024-01-13 00:00"),
    ],
)
def test_dates_are_read_in_any_form_that_leaves_no_doubt(tmp_path, dates):
    sheet = Sheet(saved(tmp_path, pl.DataFrame({"day": dates, "heat": [60, 61]})), header=True)
    assert sheet.times("day").tolist() == [19734, 19735]


def test_labels_keep_their_codes_and_are_not_split_by_spelling(tmp_path):
    typed = ["0"] * 30 + ["0.0", "E7", "e7.", "E7", "n/a"]
    path = saved(tmp_path, pl.DataFrame({"heat": range(35), "state": typed}))
    assert Sheet(path, True, [None]).labels("state")[-5:].to_list() == ["0", "E7", "E7", "E7", None]


def test_a_units_name_stays_text_in_a_spreadsheet(ahead, tmp_path):
    new = pumps(1, 1)[0].with_columns(Pump=pl.lit("=Öl+1"))
    command("predict", path := saved(tmp_path, new), "-m", ahead, "-o", tmp_path / "out.csv")
    assert predictions(path, ahead)["Pump"][0] == "'=Öl+1"
    assert pl.read_csv(tmp_path / "out.csv").equals(predictions(path, ahead))


def test_a_row_without_its_past_or_any_reading_gets_no_chance(ahead, tmp_path, caplog):
    new, left = pumps(1, 3)
    late = predictions(saved(tmp_path, new.filter(left < 6)), ahead)["chance"]
    assert late.is_null().to_list() == ([True] * 4 + [False] * 2) * 3
    blank = new.with_columns(pl.when(pl.Series(left) != 9).then(pl.col("Heat (degC)")))
    found = predictions(saved(tmp_path, blank), ahead)["chance"]
    assert found.is_null().to_list() == (left == 9).tolist()
    assert "12 row(s) get no answer" in caplog.text and "3 row(s) get no answer" in caplog.text


@pytest.mark.parametrize("name", ["estimator.json", "model.json", "arrays.npz", "notes.txt"])
def test_another_programs_folder_is_refused_before_training(tmp_path, monkeypatch, name):
    monkeypatch.setattr(RecordsModel, "fit", lambda *_: pytest.fail("it began to train"))
    (theirs := tmp_path / "theirs" / name).parent.mkdir()
    theirs.write_text('{"weights": [1, 2]}')
    table = saved(tmp_path, pumps(0)[0])
    with pytest.raises(fc.InputError, match="theirs: exists and is not a Flightfuse"):
        command("train", table, "-o", theirs.parent)
    assert {*tmp_path.rglob("*")} == {table, theirs.parent, theirs}
    assert theirs.read_text() == '{"weights": [1, 2]}'
