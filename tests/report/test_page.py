"""report.html in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.results import CONTIG, SCRIPT, write_scan

from armscan.report.stage import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, reported):
    """The open report. Anything on the console, any dialog and any request fails the test."""
    page, events, address = browser.new_page(), [], (reported / "report.html").as_uri()
    for kind in ("console", "pageerror", "request"):
        page.on(kind, lambda event: events.append(getattr(event, "url", event)))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(address)
    yield page
    page.close()
    assert [event for event in events if not str(event).startswith("data:")] == [address]


def calls(page):
    return page.locator("#sweeps tr[id] td:first-child").all_inner_texts()


def test_names_stay_text(page):
    expect(page.locator("#findings")).to_contain_text(f"{CONTIG}:40,000-80,000 in ../{SCRIPT}")
    expect(page.locator("#sweeps .detail")).to_contain_text("</template><img src=x>, g3, far")
    expect(page.locator("#quality figcaption").first).to_contain_text(SCRIPT)
    assert page.locator("script").count() == 2 and page.locator("img").count() == 0


def test_tables_sort_by_number_and_keep_an_open_call_with_its_row(page):
    assert calls(page) == ["sweep1", "sweep2", "sweep3", "sweep4"]
    page.click("#sweeps th:text-is('Score')")
    assert calls(page) == ["sweep4", "sweep3", "sweep1", "sweep2"]
    page.click("#sweeps th:text-is('Score')")
    assert calls(page) == ["sweep2", "sweep1", "sweep3", "sweep4"]
    page.click("#sweeps th:text-is('Region')")
    assert calls(page) == ["sweep1", "sweep3", "sweep2", "sweep4"]
    expect(page.locator("#sweep1 + .detail")).to_be_visible()


def test_calls_open_their_evidence(page):
    def titles(call):
        return [svg.get_attribute("aria-label") for svg in page.locator(f"#{call} + .detail svg").all()]

    assert titles("sweep2") == []
    page.click("#sweep2")
    assert titles("sweep2") == ["Sweep score", "Diversity", "Allele frequencies", "Genes"]
    expect(page.locator("#sweep2 + .detail")).to_contain_text("lies in inv1")
    assert len(titles("inv1")) == 5
    expect(page.locator("#inv1 + .detail")).to_contain_text("Why “inversion”")
    assert all(page.locator("figcaption").all_inner_texts())
    page.click("#inv1")
    assert titles("inv1") == []
    page.click("#findings .inversion a")
    expect(page.locator("#inv1 + .detail")).to_be_visible()


def test_a_long_table_is_folded(browser, stages, tmp_path):
    regions = [("chr10", at, at + 5000, at, 9, 1e-9, 1e-6, None) for at in range(10_000, 260_000, 10_000)]
    write_report(
        stages["store"],
        tmp_path / "out",
        scans=[write_scan(tmp_path / "scan", stages["store"], "all", regions)],
    )
    page = browser.new_page()
    page.goto((tmp_path / "out" / "report.html").as_uri() + "#sweep24")
    expect(page.locator("#sweeps tr[id]:visible")).to_have_count(21)
    page.click("text=Show all 25 rows")
    expect(page.locator("#sweeps tr[id]:visible")).to_have_count(25)


def test_the_genome_zooms(page):
    view, canvas = page.locator("#view"), page.locator("#tracks canvas").first
    expect(view).to_have_text("All 2 contigs")
    whole = canvas.evaluate("canvas => canvas.toDataURL()")
    page.fill("#locus", f"{CONTIG}:240,000-360000")
    page.press("#locus", "Enter")
    expect(view).to_have_text(f"{CONTIG}:240,000-360,000")
    assert canvas.evaluate("canvas => canvas.toDataURL()") != whole
    page.click("#zoom-in")
    expect(view).to_have_text(f"{CONTIG}:280,000-320,000")
    canvas.click()
    expect(page.locator("#sweep2 + .detail")).to_be_visible()
    page.click("#sweep1 + .detail a")
    expect(view).to_have_text(f"{CONTIG}:1,000-120,000")

    page.click("#zoom-reset")
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 60)
    page.mouse.up()
    assert view.inner_text().startswith("chr10:2")
