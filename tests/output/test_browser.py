import shutil
from xml.etree import ElementTree

import pytest

from rfbridge.report.page import write_report
from tests.output.conftest import AWKWARD

sync_api = pytest.importorskip("playwright.sync_api")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's report. Afterwards, it must have logged nothing and asked for nothing but itself."""
    page, events, address = browser.new_page(), [], (tmp_path / "report.html").as_uri()
    for event in ("console", "pageerror", "dialog", "popup"):
        page.on(event, lambda what: events.append(what))
    page.on("request", lambda request: events.append(request.url))

    def opened(result):
        write_report(result, tmp_path)
        page.goto(address)
        return page

    yield opened
    page.close()
    assert events == [address]


def column(page, number):
    return page.locator(f"#table tbody td:nth-child({number})").all_inner_texts()


def test_sort_search_and_follow_links(overlapping, opened):
    page, table = opened(overlapping), overlapping.pathways
    assert column(page, 2) == list(table["pathway"][:20])

    page.click("#table th:has-text('size')")
    assert column(page, 2) == list(table.sort_values("size", kind="stable")["pathway"][:20])
    page.click("#table th:has-text('#')")
    page.click("#table th:has-text('#')")
    page.click("#table .more")
    assert column(page, 1) == [str(place) for place in range(30, 0, -1)]

    page.fill("#table input", "set_2")
    assert set(column(page, 2)) == {name for name in table["pathway"] if name.startswith("SET_2")}
    page.fill("#table input", "G33")
    assert set(column(page, 2)) == {name for name, genes in overlapping.study.gene_sets.items() if "G33" in genes}
    page.fill("#table input", "")

    second, third = table["pathway"][1:3]
    page.get_by_role("table").get_by_role("link", name=second, exact=True).first.click()
    sync_api.expect(page.locator(":target h3")).to_have_text(f"2. {second}")
    sync_api.expect(page.locator(":target h3")).to_be_in_viewport()
    page.locator("#summary svg a").nth(2).click()
    sync_api.expect(page.locator(":target h3")).to_have_text(f"3. {third}")


def test_awkward_names_can_be_found_and_their_figure_saved(awkward, opened):
    page = opened(awkward[0])
    page.fill("#table input", "TGF-Β")
    assert AWKWARD[3] in column(page, 2)
    with page.expect_download() as download:
        page.locator(".save").first.click()
    assert AWKWARD[0] in ElementTree.parse(download.value.path()).getroot().itertext()
