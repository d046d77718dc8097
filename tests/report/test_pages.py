import json
import re
import shutil

import numpy as np
import pytest

import fusion_core as fc
from fusion_core.report.charts import Chart
from fusion_core.report.folder import write_index
from sorties import write_recorder, write_video

LOUD = "<script>document.title='run'</script><img src=x>"
NAME = "<b>#1 & 50%?"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    healthy = [write_recorder(folder / f"h{seed}.csv", seed, loud=LOUD) for seed in range(6)]
    write_recorder(folder / NAME / "log.csv", 7, fault_at=30, loud=LOUD)
    write_video(folder / NAME / "tail.mp4", seconds=60)
    model = fc.fit(healthy)
    for flight in (healthy[0], folder / NAME):
        fc.run(flight, model).save(folder / "out")
    write_index(folder / "out", {"<i>lost": "<i>lost.csv: is empty."})
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, out):
    """The index. No page that is visited may ask for anything else, or log an error."""
    page, problems = browser.new_page(offline=True), []
    page.on("request", lambda r: r.is_navigation_request() or problems.append(r.url))
    page.on("console", lambda message: problems.append(message.text))
    page.goto((out / "index.html").as_uri())
    yield page
    page.close()
    assert not problems


@pytest.fixture
def report(page):
    page.get_by_role("link", name=NAME).click()
    page.wait_for_load_state()
    return page


def test_the_index_lists_failures_first_and_then_the_worst(page):
    assert page.locator("td:first-child").all_inner_texts() == ["<i>lost", NAME, "h0"]
    assert page.locator(".badge").all_text_contents()[:2] == ["failed", "anomalous"]


def test_the_report_shows_the_verdict_and_names_stay_text(report):
    assert report.title().startswith(f"{NAME}: anomalous")
    assert report.locator("h1").text_content() == f"{NAME} anomalous"
    assert report.locator("script, img[src=x]").count() == 0


def test_the_timeline_marks_the_event_where_it_happened(report, out):
    events = json.loads((out / NAME / "verdict.json").read_text())["events"]
    start = next(event["start"] for event in events if event["level"] == "anomalous")
    timeline = report.get_by_role("img", name="Fused score")
    ticks = [timeline.get_by_text(text, exact=True).bounding_box() for text in ("20", "40")]
    marked = timeline.locator("rect.anomalous").first.bounding_box()["x"]
    at = np.interp(marked, [box["x"] + box["width"] / 2 for box in ticks], [20, 40])
    assert 29 < start < 36 and at == pytest.approx(start, abs=0.2)
    assert timeline.locator("path.series").bounding_box()["height"] > 50


def test_an_event_shows_its_channels_plots_and_frames(report):
    event = report.locator("article.anomalous").first
    assert event.locator("td").first.inner_text() == f"recorder/data/{LOUD}"
    assert event.locator(".plots figure").count() > 0
    assert event.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [64] * 3


def test_warnings_about_the_files_are_flagged_beside_the_verdict(report):
    assert "warning" in report.locator("header a[href='#warnings']").inner_text()
    assert "assumed" in report.locator("#warnings + ul").inner_text()


def test_a_report_fits_a_narrow_window(report):
    report.set_viewport_size({"width": 600, "height": 800})
    assert report.evaluate("document.documentElement.scrollWidth") <= 600


def test_a_damaged_verdict_is_listed_as_failed(out, tmp_path):
    (tmp_path / "h0").mkdir()
    text = (out / "h0/verdict.json").read_text()
    (tmp_path / "h0/verdict.json").write_text(text.replace('"h0"', '"h1"', 1))
    assert "checksum does not match" in write_index(tmp_path).read_text()


def test_a_chart_keeps_gaps_and_a_spike_narrower_than_a_pixel():
    values = np.zeros(100_000)
    values[12_345], values[50_000:60_000] = 1, np.nan
    chart = Chart(np.arange(100_000.0), {"x": values}, (960, 190), (0, 1))
    heights = set(map(float, re.findall(r",([\d.]+)", chart.paths["x"])))
    assert heights == {chart.y.start, chart.y.end} and chart.paths["x"].count("M") == 2


@pytest.mark.parametrize("values", [[40.58101, 40.58109], [0, 0], [np.nan] * 2, [-3e12, 1e-9]])
def test_the_ticks_of_any_channel_have_distinct_labels(values):
    axis = Chart(np.arange(2.0), {"x": np.array(values, float)}, (470, 170)).y
    assert len({axis.label(tick) for tick in axis.ticks}) == len(axis.ticks) > 0
