import html
import re
import shutil
import subprocess
from contextlib import chdir

import pytest

from knnbench.report.document import Cell, Document, Table
from knnbench.report.export import write_document
from knnbench.report.pages import write_index
from synthetic_results import AWKWARD, made_up, numbered, report_of

METHODS = [*AWKWARD, "<img src=x onerror=alert(1)>", *numbered("method-", 7)]
DATASETS = ["d1", "d2", "d4", "d9", "d10"]
FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    results = made_up("selection", DATASETS, METHODS, [("d4", "=1+1")])
    results.study["datasets"][0]["citation"] = f"https://a.example/x.csv, SHA-256 {'0a' * 32}."
    with chdir(folder := tmp_path_factory.mktemp("report")):
        page = report_of(results, folder / "results/made-up")
    write_index(folder / "results")
    return page


@pytest.fixture(scope="module")
def opened(browser, report):
    """The page is loaded once. Any error or any request for another file fails the last test."""
    page, errors, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    yield page
    assert (errors, requests) == ([], [report.as_uri()])


@pytest.fixture
def page(opened):
    """The page at the width of a phone, with its collapsed parts closed."""
    opened.evaluate("document.querySelectorAll('details').forEach(each => each.open = false)")
    opened.emulate_media(media="screen", color_scheme="light")
    opened.set_viewport_size({"width": 390, "height": 664})
    opened.evaluate("scrollTo(0, 0)")
    return opened


def unfold(page, around="*"):
    script = "s => document.querySelectorAll(`details:has(${s})`).forEach(d => d.open = true)"
    page.evaluate(script, around)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def test_a_table_sorts_by_number_with_gaps_last(page):
    def sorted_by(table, title, column):
        page.locator(f"#table-{table}").get_by_role("button", name=title).click()
        cells = page.locator(f"#table-{table} tbody tr > :nth-child({column})")
        return [text.split()[0] for text in cells.all_inner_texts()]

    *rising, last = sorted_by("test-accuracy", "=1+1", 3)
    assert (rising, last) == (sorted(rising, key=float), "missing")
    assert sorted_by("test-accuracy", "=1+1", 3) == [*rising[::-1], "missing"]
    assert sorted_by("test-accuracy", "Data set", 1) == DATASETS
    unfold(page, "#table-datasets")
    sorted_by("datasets", "Rows", 2)
    assert sorted_by("datasets", "Rows", 2)[::4] == ["7,500", "300"]


def test_other_analyses_are_a_click_away_and_the_page_fits_a_phone(page):
    omnibus = page.locator("#table-test-accuracy-omnibus")
    assert not omnibus.is_visible()
    for title in ("Other tests", "Omnibus tests"):
        page.locator("summary", has_text=title).first.click()
    assert omnibus.is_visible()
    finding = page.locator(".finding").first
    assert AWKWARD[0] in finding.inner_text()
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    # Phrases need no scrolling, and whatever names a row stays whole and in sight at the far end.
    for name in ("datasets", "parameters", "test-accuracy-omnibus"):
        assert page.locator(f"#table-{name} .cut").count() == 0
    assert page.locator("#table-test-accuracy-effects .cut tbody tr:first-child .key").count() == 2
    hidden = page.evaluate("""() => [...document.querySelectorAll('.scroll')].flatMap(box => {
        box.scrollLeft = box.scrollWidth;
        const keys = [...box.querySelectorAll('tbody .key')];
        return keys.filter(key => {
            const [own, before] = [key, key.previousSibling].map(e => e?.getBoundingClientRect?.());
            const covered = own.left < Math.max(15, (before?.right ?? 0) - 1);
            return covered || own.right > 375 || key.scrollWidth > key.clientWidth + 1;
        }).map(key => key.textContent);
    })""")
    assert hidden == []

    sizes = page.evaluate("""() => [...document.querySelectorAll('svg text')]
        .filter(text => text.checkVisibility())
        .map(text => [text.getScreenCTM(), parseFloat(getComputedStyle(text).fontSize)])
        .map(([matrix, size]) => size * Math.hypot(matrix.a, matrix.b))""")
    assert len(sizes) > 100
    assert min(sizes) >= 10
    assert page.locator("figure .cut").count() == 0


def test_the_result_and_its_picture_are_on_the_first_screen(page):
    def bottoms(selector):
        boxes = (each.bounding_box() for each in page.locator(selector).all())
        return [box["y"] + box["height"] for box in boxes]

    assert max(bottoms(".finding, #table-leaderboard tbody tr:first-child")) < 664
    page.set_viewport_size({"width": 1280, "height": 800})
    ranks, cost = (each.bounding_box() for each in page.locator(".opening .wide svg").all())
    assert ranks["x"] + ranks["width"] < cost["x"]
    assert max(bottoms(".opening :is(table, .wide [id=axes_1])")) < 800
    assert page.locator(".opening .cut").count() == 0


def test_the_index_repeats_the_finding(page, report):
    index = (report.parents[1] / "index.html").read_text()
    assert " ".join(page.locator(".finding").inner_text().split("\n")) in html.unescape(index)
    assert 'href="made-up/report.html"' in index
    assert page.get_by_role("link", name="All studies").get_attribute("href") == "../index.html"


def test_in_the_dark_theme_all_text_and_every_line_stand_out(page):
    page.emulate_media(color_scheme="dark")
    unfold(page)
    paper, inks, fills = page.evaluate("""() => {
        const all = (selector, key) => [...new Set(
            [...document.querySelectorAll(selector)].map(each => getComputedStyle(each)[key]))];
        const grounds = '[style*="#ffffff"], [style*="#eef2f8"]';
        const marks = `:is(g > path, use, polygon):not([style*="#e3e7ec"], ${grounds})`;
        return [
            all('body', 'backgroundColor')[0],
            [all('p, a, td, th, small, pre', 'color'), all('svg text', 'fill'),
                all(marks, 'stroke'), all(marks, 'fill')].flat(),
            [all('p, td, th, pre', 'backgroundColor'), all(grounds, 'fill')].flat(),
        ];
    }""")

    def luminances(colours):
        found = (re.fullmatch(r"rgb\((\d+), (\d+), (\d+)\)", colour) for colour in colours)
        linear = [[(int(each) / 255) ** 2.2 for each in rgb.groups()] for rgb in found if rgb]
        return [0.2126 * red + 0.7152 * green + 0.0722 * blue for red, green, blue in linear]

    assert max(luminances([paper, *fills])) < 0.06
    assert (min(luminances(inks)) + 0.05) / (luminances([paper])[0] + 0.05) > 4.5


def test_printing_has_the_closed_parts_and_every_column(page):
    """From the width of a phone, with a table that is wider than the paper."""
    count = "document.querySelectorAll('details[open], table').length"
    before = page.evaluate(count)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.set_viewport_size({"width": 680, "height": 900})  # A4 within its margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 680
    assert page.locator("#table-test-accuracy-omnibus").is_visible()
    parts = page.locator("#table-test-accuracy table:visible")
    assert parts.count() > 1
    assert parts.locator("thead th:not(.key)").all_inner_texts() == METHODS
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.evaluate(count) == before


@pytest.mark.parametrize("table", ["test-accuracy", "test-accuracy-within"])
def test_no_number_shows_in_part_beside_the_sticky_columns(page, table):
    unfold(page, f"#table-{table}")
    halves, hidden_whole = page.evaluate(
        """async box => {
        let [halves, hiddenWhole] = [[], []];
        box = document.querySelector(box);
        for (let left = 0; left < 130; left += 13) {
            box.scrollLeft = left;
            await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
            const row = box.querySelector('tbody tr');
            const edge = [...row.querySelectorAll('.key')].at(-1).getBoundingClientRect().right;
            const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
            while (texts.nextNode()) {
                const [text, range] = [texts.currentNode, document.createRange()];
                if (!text.parentElement.closest('td') || !text.data.trim()) continue;
                range.selectNodeContents(text);
                const {left, right} = range.getBoundingClientRect();
                const isShown = getComputedStyle(text.parentElement).color != 'rgba(0, 0, 0, 0)';
                if (isShown && left < edge - 1 && right > edge + 1) halves.push(text.data);
                if (!isShown && left > edge + 1) hiddenWhole.push(text.data);
            }
        }
        return [halves, hiddenWhole];
    }""",
        f"#table-{table} .cut",
    )
    assert halves == hidden_whole == []


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")
@pytest.mark.parametrize("narrow", [False, True])
def test_a_table_has_its_header_on_every_printed_page(browser, tmp_path, narrow):
    rows = [[Cell(f"row{number}"), Cell("1.5", 1.5)] for number in range(100)]
    table = Table("long", "A long table", ["Subject", "Figure"], rows, narrow=narrow)
    write_document(Document("Long", [table], []), tmp_path / "report.html", tmp_path)
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    command = ["pdftotext", "-", "-"]
    text = subprocess.run(command, input=page.pdf(), capture_output=True, check=True).stdout
    page.close()
    sheets = [sheet for sheet in text.decode().split("\f") if "row" in sheet]
    assert len(sheets) > 2
    assert all("Subject" in sheet and "Figure" in sheet for sheet in sheets)
