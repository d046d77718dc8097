"""`flightfuse watch` as a process of its own, and its view in a real browser."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import pytest

import fusion_core as fc
from browsing import chromium, serving, tabs
from campaigns import biased, cruise
from sorties import write_table

FAULTY = biased(cruise(20), "oil (psi)", 12, 50, 60)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("saved") / "model")
    return folder


@contextmanager
def watching(flight, saved, out, *more):
    """The process, once it has raised an event, and the lines so far."""
    program = Path(sys.executable).with_name("flightfuse")
    command = [program, "watch", flight, "-m", saved, "-o", out, *more]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = []
            while not lines or lines[-1]["type"] != "raised":
                lines.append(json.loads(process.stdout.readline()))
            yield process, lines
        finally:
            process.kill()


def test_after_a_kill_the_store_opens_and_can_be_judged(model, saved, tmp_path):
    out, flight = tmp_path / "out", write_table(tmp_path / "sortie.csv", FAULTY)
    with watching(flight, saved, out, "--replay", "25") as (_, lines):
        pass
    assert not (out / "sortie" / "verdict.json").exists()
    for path in (out / "sortie", out / "sortie" / "sortie.zarr"):
        oil = fc.open_flight(path).channel("recorder/data/oil")
        assert oil.time[-1] >= lines[-1]["time"] - 0.1
        assert oil.values.tolist() == FAULTY["oil (psi)"][: len(oil)].tolist()
    fc.run(out / "sortie", model).save(out)
    assert json.loads((out / "sortie" / "verdict.json").read_text())["events"]
    assert not (out / "sortie" / "live.json").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_with_the_verdict_and_the_report(saved, tmp_path, number):
    out, flight = tmp_path / "out", write_table(tmp_path / "sortie.csv", FAULTY)
    with watching(flight, saved, out) as (process, _):
        process.send_signal(number)
        *_, ended, verdict = map(json.loads, process.stdout)
        assert process.wait() == 0
    assert (ended["type"], ended["end"], verdict["verdict"]) == ("ended", 59.9, "anomalous")
    assert Path(verdict["report"]).exists()
    assert (out / "index.html").exists()


def test_the_live_view_shows_the_flight_and_gives_way_to_its_report(model, tmp_path):
    out, flight = tmp_path / "out", write_table(tmp_path / "sortie.csv", FAULTY)
    begun, stop = Event(), Event()
    options = {"tell": lambda _: begun.set(), "stop": stop}
    watch = Thread(target=fc.watch, args=(flight, model, out), kwargs=options, daemon=True)
    with chromium() as browser:
        watch.start()
        try:
            assert begun.wait(60)
            with serving(out) as client, tabs(browser, client.address) as open_page:
                page = open_page(client.address)
                page.wait_for_selector("#sources :text('silent since 59.9 s')")
                page.wait_for_selector("#alarms tr:has-text('going on'):has-text('data/oil')")
                assert page.text_content("#level") == "anomalous"
                assert page.text_content("#traces figcaption") == "recorder/data/oil"
                assert page.locator("#score path.curve").get_attribute("d").count("L") > 50
                stop.set()
                page.wait_for_url("**/report.html")
        finally:
            stop.set()
            watch.join()
