"""The pages as they are mailed: opened from files, with no network."""

import json
import shutil

import numpy as np
import pytest

import fusion_core as fc
from browsing import tabs
from fusion_core.report.index import write_failures, write_index
from sorties import write_recorder, write_table, write_video

LOUD = "</script><script>document.title='run'</script><img src=x>"
NAME = "<b>#1 & 50%?"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    healthy = [write_recorder(folder / f"h{seed}.csv", seed, loud=LOUD) for seed in range(6)]
    write_recorder(folder / NAME / "log.csv", 7, fault_at=30, loud=LOUD)
    write_video(folder / NAME / "tail.mp4", seconds=60)
    model = fc.fit(healthy)
    time = np.r_[0:200, 300:600] / 10
    circle = {"lat (deg)": 40 + np.sin(time / 9) / 300, "lon (deg)": 9 + np.cos(time / 9) / 300}
    write_table(
        folder / "circle.csv", {"time (s)": time, **circle, "GPSfix": ["3D", "3DDiff"] * 250}
    )
    for flight in (healthy[0], folder / NAME, folder / "circle.csv"):
        fc.run(flight, model).save(folder / "out")
    write_failures(folder / "out", {"<i>lost": fc.InputError("<i>lost.csv", "is empty.")})
    write_index(folder / "out")
    return folder / "out"


@pytest.fixture
def page(browser, out):
    with tabs(browser) as open_page:
        yield open_page((out / "index.html").as_uri())


def follow(page, name):
    page.locator("table").get_by_role("link", name=name).click()
    page.get_by_role("img", name="Timeline").wait_for()
    return page


def seconds_at(chart, pixel):
    ticks = [chart.get_by_text(text, exact=True).last.bounding_box() for text in ("20", "40")]
    first, second = (box["x"] + box["width"] / 2 for box in ticks)
    return 20 + 20 * (pixel - first) / (second - first)


def test_the_index_lists_the_worst_first_sorts_and_shows_a_trend(page):
    names = page.locator("td:first-child")
    assert names.all_inner_texts()[:2] == ["<i>lost", NAME]
    for _ in range(2):
        page.get_by_role("button", name="Flight").click()
    assert names.all_inner_texts()[:2] == ["h0", "circle"]
    page.select_option("#measure", label="Duration")
    assert page.get_by_role("img", name="Duration across flights").locator("a").count() == 3


def test_a_report_explains_its_event_and_names_stay_text(page, out):
    report = follow(page, NAME)
    assert report.title().startswith(f"{NAME}: anomalous")
    assert report.locator("h1").text_content() == f"{NAME} anomalous"
    assert report.locator("img[src=x]").count() == 0
    assert "assumed" in report.locator("#warnings + ul").inner_text()

    events = json.loads((out / NAME / "verdict.json").read_text())["events"]
    start = next(event["start"] for event in events if event["level"] == "anomalous")
    timeline = report.get_by_role("img", name="Timeline")
    marked = timeline.locator(".shade.anomalous").first.bounding_box()["x"]
    assert 29 < start < 36 and seconds_at(timeline, marked) == pytest.approx(start, abs=0.2)
    assert timeline.locator(".curve.score").bounding_box()["height"] > 50

    event = report.locator(".event.anomalous").first
    assert event.locator("td").first.inner_text() == f"recorder/data/{LOUD}"
    assert event.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [64] * 3
    plot = event.locator(".plot .frame").first
    band, seen = (plot.locator(part).bounding_box()["height"] for part in (".band", ".curve.c0"))
    assert 0.05 < band / seen < 0.3  # about ±2.6 deviations, against a fault of 50

    report.set_viewport_size({"width": 600, "height": 800})
    assert report.evaluate("document.documentElement.scrollWidth") <= 600


def test_the_track_and_a_gap_are_drawn_and_every_axis_has_a_unit(page):
    report = follow(page, "circle")
    timeline = report.get_by_role("img", name="Timeline")
    before, after = (bar.bounding_box() for bar in timeline.locator(".recorded").all())
    gap = [seconds_at(timeline, edge) for edge in (before["x"] + before["width"], after["x"])]
    assert gap == pytest.approx([19.9, 30], abs=0.2)
    track = report.get_by_role("img", name="Ground track")
    assert track.locator(".unit").all_text_contents() == ["north (m)", "east (m)"]
    size = track.locator(".curve").bounding_box()
    assert size["width"] / size["height"] == pytest.approx(np.cos(np.radians(40)), abs=0.1)
    assert len(report.pdf()) > 10_000


def test_the_ticks_of_any_channel_have_distinct_labels(page):
    drawing = page.locator("script[type=module]").text_content().partition("// Tables that")[0]
    spans = [
        [40.58101, 40.58109],
        [0, 0],
        [5, 5],
        [-3e12, 1e-9],
        [1e-30, 3e-30],
        [1.7e9, 1.7e9 + 1],
    ]
    check = "spans.map((span) => ticks(scale(padded(...span), [130, 6]), 24).map((t) => t.text))"
    for labels in page.evaluate(f"(spans) => {{ {drawing}; return {check} }}", spans):
        assert len({*labels}) == len(labels) > 1


def test_a_damaged_verdict_is_listed_as_failed(out, tmp_path):
    shutil.copytree(out / "h0", tmp_path / "h0")
    text = (out / "h0/verdict.json").read_text()
    (tmp_path / "h0/verdict.json").write_text(text.replace('"h0"', '"h1"', 1))
    assert "checksum does not match" in write_index(tmp_path).read_text()
    assert 'errors="1"' in (tmp_path / "junit.xml").read_text()
