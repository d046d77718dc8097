"""The served page, driven from the keyboard."""

import re

import pytest

from browsing import tabs
from fusion_core.labels import load_labels

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=15_000)


@pytest.fixture
def open_tab(browser, client):
    with tabs(browser, client.address) as open_page:
        yield lambda: open_page(f"{client.address}/quirk/report.html")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def enter(page, key, text):
    press(page, key)
    page.keyboard.type(text)
    press(page, "Enter")


def labels(out):
    return [(it.label, round(it.start), round(it.end)) for it in load_labels(out / "labels.csv")]


def test_a_flight_is_cleared_from_the_keyboard(open_tab, out):
    page = open_tab()
    decision = page.locator("#decision-0")
    press(page, "j", "c", "d")
    expect(decision).to_contain_text("dismissed")
    assert [label for label, *_ in labels(out)] == ["nominal"]
    press(page, "u")
    expect(decision).to_have_text("")
    enter(page, "r", "oil leak")
    enter(page, "n", "<img src=x> on the gauge")
    expect(page.locator("#notes-0")).to_contain_text("<img src=x> on the gauge")
    press(page, *["Shift+ArrowRight"] * 10, "i", *["Shift+ArrowRight"] * 4, "o")
    enter(page, "m", "buffet")
    expect(page.locator("#marks")).to_contain_text("buffet")
    (_, start, _), marked = labels(out)
    assert start == 25 and marked == ("buffet", 35, 39)
    press(page, "s", *"Grace", "Tab", "r")
    enter(page, "Tab", "Change the pump")
    expect(page.locator("#signature")).to_contain_text("by Grace")
    press(page, "]")
    expect(page.locator("h1")).to_contain_text("calm")
    page.get_by_role("link", name="All flights").click()
    expect(page.locator(".flights tbody tr").first).to_contain_text("rejected")
    assert "Change the pump" in (out / "quirk/report.html").read_text()


def test_two_tabs_lose_nothing(open_tab, out):
    first, second = open_tab(), open_tab()
    enter(first, "r", "oil leak")
    expect(first.locator("#decision-0")).to_contain_text("oil leak")
    enter(second, "m", "buffet")
    expect(second.locator("#decision-0")).to_contain_text("oil leak")
    enter(second, "r", "pump")
    expect(second.locator("#decision-0")).to_contain_text("pump")
    press(first, "d")
    expect(first.locator("#toast")).to_contain_text("decided in another tab")
    expect(first.locator("#decision-0")).to_contain_text("pump")
    assert [label for label, *_ in labels(out)] == ["pump", "buffet"]


def test_any_channel_is_plotted_zoomed_and_overlaid(open_tab):
    page = open_tab()
    enter(page, "/", "strain")
    plot = page.locator("#plots figure").first
    expect(plot).to_contain_text("recorder/data/strain")
    expect(plot.locator(".unit").first).to_have_text("lb")
    expect(plot.locator("text").get_by_text("60", exact=True).first).to_be_visible()
    press(page, "+", "+", "+")
    expect(plot.locator("text").get_by_text("−1", exact=True)).to_be_visible()
    enter(page, "/", "throttle")
    expect(plot).to_contain_text("recorder/data/throttle")
    with page.expect_request(re.compile("/calm/api/curve.*start=25&end=45")):
        page.select_option("#overlay", label="climb")
    expect(plot.locator(".key")).to_contain_text(["quirk", "calm"])
    expect(page.locator("#plots figure").nth(1)).to_contain_text("calm lacks it")
    page.reload()
    expect(page.locator("#plots figure b")).to_contain_text(["throttle", "strain"])


def test_video_keeps_step_with_the_cursor_and_with_a_correction(open_tab, out):
    page = open_tab()
    camera = page.locator("[data-camera]")

    def cursor():
        return float(page.locator("#now").inner_text().split()[0])

    start = cursor()
    press(page, " ")
    expect(page.locator("#now")).to_contain_text(f"{int(start) + 2}.")
    press(page, " ")
    for shift in (0, 3):
        stamp = (cursor() - shift + 0.005) // 0.2 * 0.2
        expect(camera).to_have_attribute("data-shown", f"{stamp:g}")
        expect(camera.locator("output")).to_have_text(f"{stamp + shift:.2f} s")
        press(page, "t", *["Shift+ArrowUp"] * (3 - shift))
    assert camera.locator("img").evaluate("image => image.naturalWidth") == 64
    press(page, "Enter")
    expect(page.locator("#signature")).to_contain_text("corrected by +3.000 s")
    assert "quirk,video,5.0," in (out / "clock_corrections.csv").read_text()
