"""A baseline flight is known by its samples, in whatever form it comes back."""

import numpy as np
import polars as pl
import pytest

import fusion_core as fc
from campaigns import cruise, doubts, flight


def rounded(table, decimals):
    return {name: v if name == "time (s)" else v.round(decimals) for name, v in table.items()}


def trimmed(table, first, last):
    return {name: values[first:last] for name, values in table.items()}


def reordered_with_semicolons(table, folder):
    pl.DataFrame(dict(reversed(table.items()))).write_csv(folder / "a.csv", separator=";")
    return folder / "a.csv"


def as_parquet_in_other_units(table, folder):
    table["egt (degF)"] = table.pop("egt (degC)") * 1.8 + 32
    pl.DataFrame(table).cast(pl.Float32).write_parquet(folder / "a.parquet")
    return folder / "a.parquet"


@pytest.mark.parametrize(
    "resaved",
    [
        lambda table, folder: fc.ingest(flight(folder, "a", table), folder / "a.zarr"),
        lambda table, folder: flight(folder, "a", rounded(table, 0)),
        lambda table, folder: flight(folder, "a", rounded(trimmed(table, 133, 470), 1)),
        reordered_with_semicolons,
        as_parquet_in_other_units,
    ],
)
def test_a_baseline_flight_cannot_vouch_for_itself_in_any_form(model, tmp_path, resaved):
    result = fc.run(resaved(cruise(3), tmp_path), model)
    assert "itself in the model's baseline, as healthy-3" in doubts(result)


def test_copies_and_flights_of_one_recording_count_once(baseline, tmp_path):
    forms = [cruise(0), rounded(cruise(0), 1), trimmed(cruise(1), 201, 600)]
    copies = [flight(tmp_path, f"copy-{n}", table) for n, table in enumerate(forms)]
    labels = [fc.Label(f.name, 0, 60, "nominal", "monday") for f in baseline[1:3]]
    assert fc.fit([*baseline[:4], *copies], labels).standard.recordings == 3


@pytest.mark.parametrize(
    "script",
    [
        lambda time, n: np.sin(6 * time + n),
        lambda time, n: np.sign(np.sin(2 * time + n)),
        lambda time, n: np.abs((time + n) % 3 - 1.5),
    ],
    ids=["brisk", "steps", "ramps"],
)
def test_a_manoeuvre_does_not_pass_for_the_noise_that_tells_flights_apart(tmp_path, script):
    def scripted(seed):
        time, random = np.arange(200) / 10, np.random.default_rng(seed)
        noisy = {f"s{n} (V)": script(time, n) + random.normal(0, 1e-3, 200) for n in range(4)}
        return flight(tmp_path, f"{seed}", {"time (s)": time} | noisy)

    assert fc.fit(map(scripted, range(3))).standard.recordings == 3


def test_flights_of_one_script_differ_by_their_noise_and_a_trimmed_fast_log_does_not(tmp_path):
    def scripted(seed):
        time, random = np.arange(3000) / 100, np.random.default_rng(seed)
        sensors = {f"sensor_{n} (V)": np.sin(time / n) + time // 5 for n in range(1, 6)}
        noisy = {name: v + random.normal(0, 0.01, 3000) for name, v in sensors.items()}
        return {"time (s)": time, "demand (V)": np.cos(time)} | noisy

    model = fc.fit((flight(tmp_path, f"{n}", scripted(n)) for n in range(3)), config={"rate": 10})
    assert model.standard.recordings == 3
    off_the_grid = flight(tmp_path, "part", trimmed(scripted(1), 505, 3000))
    assert "baseline, as 1 " in doubts(fc.run(off_the_grid, model))
