"""report.html in headless Chromium, and in Firefox where Playwright has its build of that."""

import re
import shutil
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from support.results import CONTIG, SCRIPT, write_scan

from armscan.core.tables import read_table
from armscan.report.stage import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with sync_playwright() as playwright:
        if request.param == "chromium":
            yield playwright.chromium.launch(executable_path=CHROMIUM)
        elif Path(playwright.firefox.executable_path).exists():
            yield playwright.firefox.launch()
        else:
            pytest.skip("Firefox is not installed; `playwright install firefox` does that")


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
    assert {str(event).split("#")[0] for event in events if not str(event).startswith("data:")} <= {address}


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
    assert titles("sweep2") == [
        *("Sweep score", "Diversity", "Tajima's D", "H12", "Fst"),
        *("Allele frequencies", "Genotypes around the peak", "Genes"),
    ]
    expect(page.locator("#sweep2 + .detail")).to_contain_text("lies in inv1")
    assert len(titles("inv1")) == 7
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
    page.click("#sweeps button:text-is('Show all 25 rows')")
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
    page.click("#sweep1 + .detail button")
    expect(view).to_have_text(f"{CONTIG}:1,000-120,000")

    page.click("#zoom-reset")
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 60)
    page.mouse.up()
    assert view.inner_text().startswith("chr10:2")


def search(page, text):
    page.fill("#locus", text)
    page.press("#locus", "Enter")


def test_keys_other_than_enter_and_space_keep_their_meaning(page):
    page.evaluate(
        "window.cancelled = []; addEventListener('keydown', (e) => e.defaultPrevented && "
        "cancelled.push(e.key))"
    )
    page.focus("#sweep2")
    for key in ("Control+c", "Tab", "Enter", "Shift+Tab", " "):
        page.keyboard.press(key)
    assert page.evaluate("cancelled") == ["Enter", " "]
    expect(page.locator("#sweep2 + .detail, #sweep3 + .detail")).to_have_count(2)
    expect(page.locator("#sweep2")).to_be_focused()


def test_sorting_uses_the_figures_and_not_their_rounded_text(browser, stages, tmp_path):
    scores = 9.02, 9.04, 9.01
    regions = [
        ("chr10", n * 10**5, n * 10**5 + 9, n * 10**5, s, 1e-9 * n, 1e-6, None)
        for n, s in enumerate(scores, 1)
    ]
    write_report(
        stages["store"],
        tmp_path / "out",
        scans=[write_scan(tmp_path / "scan", stages["store"], "all", regions)],
    )
    page = browser.new_page()
    page.goto((tmp_path / "out" / "report.html").as_uri())
    page.click("#sweeps th:text-is('Score')")
    assert calls(page) == ["sweep3", "sweep1", "sweep2"]


def test_a_copied_address_opens_the_same_call_view_and_search(page, browser):
    search(page, "chr10:100,000-200,000")
    search(page, "=1+1")
    page.click("#sweep3")
    copy = browser.new_page()
    copy.goto(page.url)
    expect(copy.locator("#view")).to_have_text("chr10:100,000-200,000")
    expect(copy.locator("tr[aria-expanded=true]")).to_have_id("sweep3")
    assert calls(copy) == calls(page) and copy.input_value("#locus") == "=1+1"
    page.click("nav a:text-is('Quality')")
    expect(page).to_have_url(re.compile("#quality&view=chr10:100000-200000"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("10:300,000", "chr10:200,000-400,000"),
        ("CHR10: 150kb - 0.25 Mb", "chr10:150,000-250,000"),
        ("0.2-0.3Mb", "chr10:200,000-300,000"),
        ("OUTSIDE", f"{CONTIG}:1,000-195,000"),
    ],
)
def test_the_search_goes_to_a_place_however_it_is_written(page, text, shown):
    search(page, "chr10")
    search(page, text)
    expect(page.locator("#view")).to_have_text(shown)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("chr10:5000-4000", "lies after the end"),
        ("chr10:58Mb-59.5Mb", "has SNPs only from 1,000 to 600,000"),
        ("chr9:1-500", "No contig is named chr9"),
        ("100kb-200kb", "Name the contig"),
        ("<b>nothing", "No contig, gene, call or sample matches <b>nothing"),
    ],
)
def test_the_search_says_why_it_shows_nothing(page, text, answer):
    search(page, text)
    expect(page.locator("#answer")).to_contain_text(answer)
    expect(page.locator("#view")).to_have_text("All 2 contigs")


def test_the_search_finds_a_samples_karyotype_a_genes_sweep_and_a_call(page, reported):
    (truth,) = (row for row in read_table(reported / "karyotypes.tsv") if row["sample"] == "s47")
    search(page, "s47")
    assert page.locator("#samples tbody td").all_inner_texts()[:3] == ["s47", "=1+1", truth["karyotype"]]
    search(page, "far")
    assert calls(page) == ["sweep1"]
    search(page, "sweep4")
    expect(page.locator("#sweep4 + .detail")).to_be_in_viewport()


def test_a_double_click_on_a_call_zooms_out(page):
    search(page, f"{CONTIG}:295,000-305,000")
    page.locator("#tracks canvas").first.dblclick()
    start, end = (
        int(digits.replace(",", "")) for digits in re.findall("[0-9,]{7}", page.inner_text("#view"))
    )
    assert end - start == pytest.approx(40_000, abs=10)
    page.wait_for_timeout(400)
    expect(page.locator("#sweep2 + .detail")).to_have_count(0)


def test_the_view_can_be_saved_with_the_tracks_that_are_ticked(page, tmp_path):
    heights = []
    for _ in range(2):
        with page.expect_download() as saving:
            page.click("#save")
        heights.append(Image.open(saving.value.path()).height)
        page.check("#kinds label:has-text('H12') input")
    assert heights[1] == heights[0] + 2 * 90


@pytest.mark.parametrize(("width", "media"), [(360, "screen"), (760, "screen"), (680, "print")])
def test_nothing_is_cut_off_in_a_narrow_window_or_in_print(page, width, media):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    edges = "(elements) => Math.max(...elements.map((element) => element.getBoundingClientRect().right))"
    shown = "figure, canvas, dl, .card, .legend span, .detail p" + ", table" * (media == "print")
    assert page.locator(shown).evaluate_all(edges) <= width
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    if media == "print":
        assert (
            page.locator(".legend i").last.evaluate("(swatch) => getComputedStyle(swatch).printColorAdjust")
            == "exact"
        )
