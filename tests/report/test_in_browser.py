"""Each kind of page in headless Chromium. `.ci/run` shows how to install what these tests need."""

import os
import re
import shutil
import subprocess
import unicodedata
from contextlib import chdir
from pathlib import Path

import pytest

from tests.report import runs

PHONE, MARGIN = {"width": 390, "height": 844}, 16 / 25.4 * 72  # the margin of a printed page, in points
OPEN_ALL = """Promise.all([...document.querySelectorAll('details:not([open])')].map(
    x => new Promise(done => { x.addEventListener('toggle', done); x.open = true; })))"""
# What passes the right edge of the page, or spills out of its own cell or paragraph.
SPILLING = """[...document.querySelectorAll('body *:not(svg *)')].filter(x =>
    x.getBoundingClientRect().right > document.documentElement.clientWidth + 1
    || x.matches('td, th, p, li, dd, dt, pre') && x.scrollWidth > x.clientWidth + 1
).map(x => x.outerHTML.slice(0, 150))"""
# Words of ordinary length that run over two lines.
SPLIT = r"""() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const range = new Range(), split = [], words = /(?<=^|\s|\()[\w.]{2,14}(?=[,;:)]?(\s|$))/g;
    while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(words)) {
        if (texts.currentNode.parentElement.closest('#latex, #bibtex, svg')) break;
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map(x => x.top)).size > 1) split.push(word[0]);
    }
    return split;
}"""
# For each line within a drawing: how it looks apart from its colour, and its colour.
STROKES = """[...document.querySelectorAll('main svg, main svg g')].map(
    svg => [...svg.querySelectorAll(':scope > path')].map(
    x => {
        const style = getComputedStyle(x), shape = x.getAttribute('d').replace(/[^a-z]/g, '').slice(0, 4);
        return [[style.strokeDasharray, style.strokeWidth, style.strokeLinecap, shape].join(), style.stroke];
    }))"""
OFFLINE = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the package playwright")
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (program := next(found, None)):
        pytest.skip("needs Chromium or Chrome on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=OFFLINE.split())


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The path of a kind's page, which is written when it is first asked for."""
    folder = tmp_path_factory.mktemp("pages")

    def path(kind):
        page = folder / f"{kind}.html"  # by itself, as if it had been sent
        if not page.exists():
            with chdir(folder), pytest.MonkeyPatch.context() as patch:
                patch.setattr("fitkit.report.figure_files.FILE_KINDS", ("pdf",))
                getattr(runs, kind)(out=kind)
            shutil.copy(folder / kind / f"{runs.PAGES[kind]}.html", page)
        return page

    return path


@pytest.fixture
def opened(browser, written):
    """Opens a page, which must then log nothing, raise no dialog, and ask for no other file."""
    pages, complaints = [], []

    def open_page(kind, **settings):
        pages.append(page := browser.new_page(offline=True, **settings))
        address = written(kind).as_uri()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda x: complaints.append(x))
        page.on("request", lambda x: x.url.startswith((address, "data:")) or complaints.append(x.url))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture(params=runs.PAGES)
def kind(request):
    return request.param


def test_nothing_spills_on_a_phone_and_figures_keep_their_size(opened, kind):
    page = opened(kind, viewport=PHONE)
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate(SPILLING) == []
    pixels_a_point = page.evaluate(
        """[...document.querySelectorAll('figure svg, .sketches svg')].filter(x => x.checkVisibility())
        .map(x => x.getBoundingClientRect().width / x.viewBox.baseVal.width)"""
    )
    assert min(pixels_a_point) >= 4 / 3  # which is the size that it has on paper


@pytest.mark.parametrize(("width", "text"), [(320, 100), (320, 150), (768, 100), (1100, 200)])
def test_no_word_is_split_on_a_narrow_screen_or_in_larger_text(opened, kind, width, text):
    page = opened(kind, viewport={"width": width, "height": 800})
    page.evaluate(f"document.documentElement.style.fontSize = '{text}%'")
    page.evaluate(OPEN_ALL)
    assert (page.evaluate(SPLIT), page.evaluate(SPILLING)) == ([], [])


def test_nothing_differs_by_colour_alone_in_print(opened, kind):
    page = opened(kind)
    page.evaluate(OPEN_ALL)
    page.emulate_media(media="print")
    for style, mark in {".miss": "‡", ".untrusted": "†"}.items():
        for table in page.locator(f".table:has({style})").all():
            assert all(mark in x for x in table.locator(style).all_inner_texts())
            assert table.evaluate("x => x.nextElementSibling.innerText").startswith(mark)
    for strokes in page.evaluate(STROKES):
        assert len({look for look, _ in strokes}) == len(set(map(tuple, strokes)))


def test_nothing_is_clipped_in_print(opened, kind):
    if not shutil.which("pdftotext"):
        pytest.skip("needs Poppler's pdftotext")
    page = opened(kind, viewport={"width": round((595 - 2 * MARGIN) * 4 / 3), "height": 900})
    page.pdf(path="page.pdf", format="A4")
    words = subprocess.check_output(["pdftotext", "-bbox", "page.pdf", "-"], encoding="utf-8")
    printed = set(re.findall(r"\d+\.\d+|[a-z]+", unicodedata.normalize("NFKC", words)))
    page.emulate_media(media="print")
    assert page.evaluate(SPILLING) == []
    cells = " ".join(page.locator("tr:not(.fits) > td:not(.text), .ranking td, .paper").all_inner_texts())
    assert set(re.findall(r"\d+\.\d+|\b(?:closest|worse|yes|no|provisional)\b", cells)) - printed == set()
    assert "Repeating this run" in subprocess.check_output(["pdftotext", "page.pdf", "-"], encoding="utf-8")
    assert "software" in printed and "misc" not in printed  # what was folded away is printed, but for BibTeX


def test_a_card_on_a_phone_says_what_its_first_cell_is(opened):
    first = opened("strategies", viewport=PHONE).locator("#counts tbody tr:not(.group) th").first
    assert first.evaluate("x => getComputedStyle(x, '::before').content") == '"Window"'


def test_every_link_leads_somewhere(opened, kind):
    page = opened(kind)
    links = set(page.eval_on_selector_all("a", "links => links.map(x => x.getAttribute('href'))"))
    ids = page.eval_on_selector_all("[id]", "found => found.map(x => '#' + x.id)")
    assert len(ids) == len(set(ids))
    assert [x for x in links if x not in ids and not x.startswith("data:")] == []
    page.get_by_role("link", name="Repeating this run").first.click()
    assert page.locator("#run dl").is_visible()


def test_figures_and_tables_are_saved_from_a_page_that_was_sent_by_itself(opened):
    page = opened("comparison")
    starts = {"PNG": b"\x89PNG", "SVG": b"<?xml", "PDF": b"%PDF", "CSV": b"", "LaTeX": b"% Needs"}
    for kind, start in starts.items():
        with page.expect_download() as saving:
            page.get_by_role("link", name=kind, exact=True).first.click()
        content = saving.value.path().read_bytes()
        assert content.startswith(start) and len(content) > 100


def test_the_whole_of_a_cell_of_the_grid_is_its_link_on_a_phone(opened):
    page = opened("benchmark", viewport=PHONE)
    page.locator(".grid td:has(a)").first.click(position={"x": 3, "y": 3})
    assert "#pair-" in page.url


def test_peoples_strategies_can_be_searched_and_their_pictures_saved(opened):
    page = opened("strategies")
    page.fill("#search", runs.JAPANESE)
    assert page.locator(".people tbody:visible").count() == 2
    page.locator(".people tbody:visible summary").first.click()
    with page.expect_download() as saving:
        page.locator(".windows a:visible").first.click()
    assert b'xmlns="http://www.w3.org/2000/svg"' in Path(saving.value.path()).read_bytes()


def test_a_populations_participants_can_be_searched_by_a_predictor(opened):
    page = opened("population")
    page.evaluate(OPEN_ALL)
    page.fill("#search", runs.JAPANESE)
    assert page.locator(".people tbody:visible").count() == 6


def test_axe_finds_nothing_serious_in_light_or_dark(opened, kind):
    if not (axe := os.environ.get("FITKIT_TEST_AXE")):
        pytest.skip("needs axe-core; give the path of its axe.min.js in FITKIT_TEST_AXE")
    page = opened(kind)
    page.evaluate(OPEN_ALL)
    page.evaluate(Path(axe).read_text("utf-8"))
    for colours, rules in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
        page.emulate_media(color_scheme=colours)
        found = page.evaluate("x => axe.run(x)", {"resultTypes": ["violations"], "preload": False} | rules)
        assert "color-contrast" in [x["id"] for x in found["passes"]]
        serious = [x for x in found["violations"] if x["impact"] in ("serious", "critical")]
        assert [(x["id"], x["nodes"][0]["html"]) for x in serious] == []


def test_participants_can_be_searched_sorted_and_opened(opened):
    def shown():
        return page.locator(".people summary:visible").all_inner_texts()

    page = opened("subjects")
    assert len(shown()) == 8 and runs.HOSTILE in shown()
    page.fill("#search", f"{runs.LONG}_2".upper())
    assert (shown(), page.inner_text("#found")) == ([f"{runs.LONG}_2"], "1 of 8 found")
    page.click(".people summary:visible")
    page.wait_for_selector(".fit")
    assert page.locator(".fit svg:visible").count() == 3  # two models, and guessing
    page.fill("#search", runs.JAPANESE)
    assert len(shown()) == 4
    page.fill("#search", "")
    for place in (0, -1):
        page.get_by_role("button", name="Correct").click()
        assert shown()[place] == "e1"


@pytest.mark.parametrize("script", [True, False])
def test_a_cell_of_the_grid_leads_to_the_people_beside_its_model(opened, script):
    page = opened("benchmark", java_script_enabled=script)
    assert not page.locator(".sketches:visible").count()
    page.get_by_role("link", name="模型 on levering2020").click()
    assert page.locator(".sketches svg:visible").count() == 2  # a curve for each condition
    assert "模型" in page.inner_text(".pair:visible") and "0.061" in page.inner_text(".pair:visible")
    if script:
        with page.expect_download() as saving:
            page.locator(".sketches a:visible").first.click()
        saved = saving.value.path().read_text("utf-8")
        assert 'class="dots"' in saved and 'class="predicted"' in saved and "<use" not in saved


def test_a_page_reads_without_javascript(opened):
    page = opened("subjects", java_script_enabled=False)
    assert not page.locator("#search").is_visible() and not page.locator(".fit").first.is_visible()
    page.locator(".people summary").first.click()
    assert page.locator(".fit svg").first.is_visible()
    page.get_by_role("heading", name="Warnings").click()
    assert "budget" in page.inner_text("#warnings")
