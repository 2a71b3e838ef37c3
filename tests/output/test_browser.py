import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from rfbridge.report.page import write_report
from rfbridge.runs.tables import guard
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
        page.wait_for_selector("body.ready")
        return page

    yield opened
    page.close()
    assert events == [address]


def column(page, number):
    return page.locator(f"#table tbody td:nth-child({number})").all_text_contents()


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def read(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False)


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
    words = list(ElementTree.parse(downloaded(page, page.locator(".save").first)).getroot().itertext())
    assert {"The leading pathways", AWKWARD[2]} < set(words)
    for button in page.get_by_text("Save heat map").all():
        assert ElementTree.parse(downloaded(page, button)).getroot().tag.endswith("svg")
    page.fill("#table input", "")
    for row in page.locator("#table tr.opens td:first-child").all():
        row.click()
    assert page.locator("#table .members").count() == len(AWKWARD)
    assert page.locator("#injected").count() == 0


def test_genes_are_found_by_their_whole_names(named, opened):
    page = opened(named)

    def search(query):
        page.fill("#table input", query)
        return column(page, 2), page.inner_text("#table .hint")

    assert search("met")[0] == ["BOTH"]
    page.get_by_text("Match these letters in names instead").click()
    assert "METABOLISM_1" in " ".join(column(page, 2))
    for query in ("BAX, MDM2", "bax mdm2", "BAX;MDM2, TYPO"):
        rows, hint = search(query)
        assert (rows[0], set(rows[1:])) == ("BOTH", {"ONE", "OTHER"})
    assert "No analysed set has the gene “typo”" in hint
    rows, hint = search("ABSENT")
    assert rows == ["ONE"]
    assert "missing from the data analysed: ABSENT" in hint
    assert search("BAX both")[0] == ["BOTH"]
    assert search("TYPO") == ([], "Nothing here matches “typo”.")


def test_every_row_opens_its_genes(named, opened):
    page, members = opened(named), named.study.members()
    page.click("#table .more")
    page.evaluate("document.querySelectorAll('#table tr.opens').forEach((row) => row.click())")
    for found, selector in ((True, "found"), (False, "missing")):
        genes = members[members["found"] == found].groupby("pathway")["gene"].agg(lambda own: ", ".join(sorted(own)))
        expected = genes.reindex(named.pathways["pathway"]).dropna()
        assert page.locator(f"#table .members .{selector}").all_text_contents() == list(expected) != []


def test_downloads_hold_every_row_and_no_formula(named, opened):
    page = opened(named)
    table = read(downloaded(page, page.locator("#table").get_by_text("Download table")))
    assert list(table["pathway"]) == [guard(name) for name in named.pathways["pathway"]]
    np.testing.assert_allclose(table["padj"], named.pathways["padj"], rtol=5e-3)
    members = read(downloaded(page, page.get_by_text("Download every set's genes")))
    expected = {(guard(name), guard(gene), found) for name, gene, found in named.study.members().to_numpy()}
    assert set(members.itertuples(index=False, name=None)) == expected
    assert ('\'@SUM("x")', "'=1+1", True) in expected


def test_the_heat_map_is_saved_with_its_title_and_genes(hunt, opened):
    page = opened(hunt)
    saved = ElementTree.parse(downloaded(page, page.get_by_text("Save heat map").first)).getroot()
    genes = page.locator("#pathway-1 td.gene").all_inner_texts()
    assert {f"1. {hunt.pathways['pathway'][0]}", "censored", *genes} < set(saved.itertext())
    assert len(saved.findall(".//{*}image")) == len(genes) + 2


def test_focus_survives_back_and_show_more(named, opened):
    page = opened(named)
    link = page.locator("#table tbody a").first
    link.press("Enter")
    sync_api.expect(page.locator("#pathway-1")).to_be_focused()
    page.go_back()
    sync_api.expect(link).to_be_focused()
    page.locator("#table .more").press("Enter")
    sync_api.expect(page.locator("#table tbody tr").nth(20).locator("button")).to_be_focused()
    page.keyboard.press("Enter")
    assert page.locator("#table .members").count() == 1


def test_printing_gives_every_row(named, opened):
    many = pd.concat([named.pathways] * 25, ignore_index=True).assign(
        pathway=lambda table: "P" + table.index.astype(str)
    )
    many = pd.concat([named.pathways, many], ignore_index=True)
    page = opened(replace(named, pathways=many))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert column(page, 2) == list(many["pathway"])
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(column(page, 2)) == 20


@pytest.mark.parametrize("kind", ["find", "rank", "hunt", "inspect", "compare", "enrich"])
def test_a_phone_shows_names_with_their_numbers_and_legible_figures(every_kind, opened, kind):
    page = opened(every_kind[kind])
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    box = page.locator("#table tbody tr").first.locator("td").nth(2 if kind == "inspect" else 3).bounding_box()
    assert box["x"] + box["width"] < 380
    size = "(text) => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a"
    assert min(page.evaluate(f"[...document.querySelectorAll('svg text')].map({size})")) >= 9
    if kind in ("rank", "hunt", "inspect"):
        bars = page.locator(".heat").first.locator("td.bar")
        scores = np.array(bars.all_inner_texts(), float).clip(0)
        widths = np.array([bar.bounding_box()["width"] for bar in bars.locator("i").all()])
        np.testing.assert_allclose(widths / widths.max(), scores / scores.max(), atol=0.02)
