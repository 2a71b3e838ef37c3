"""What a reader needs who has only the page."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rfbridge as rb
from rfbridge.analyses.base import Result
from rfbridge.analyses.rank_result import Ranking
from rfbridge.options import Settings
from rfbridge.report import rank
from rfbridge.report.page import render, write_report
from tests.output.conftest import SMALL, everything, small_hunt, texts

KINDS = ["find", "rank", "hunt", "inspect", "compare", "enrich"]


def tallies(soup):
    return {texts(box, "h4")[0]: texts(box, ":scope > p, summary") for box in soup.select(".tally")}


def table(soup, selector):
    box = soup.select_one(selector)
    headings = [(cell.small or cell).get_text().strip() for cell in box.select("th")]
    return pd.DataFrame([texts(row, "td") for row in box.select("tbody tr")], columns=headings)


@pytest.mark.parametrize("collapse", ["highest-mean", "mean"])
@pytest.mark.parametrize("analysis", ["rank", "hunt", "enrich"])
def test_the_counts_add_up_to_the_inputs(planted, page, analysis, collapse):
    expression = planted.expression.assign(flat=1.0, gappy=np.nan)
    expression = pd.concat([expression, expression[["G1"]] + 1], axis=1)
    sets = {"A": ["G1", "G2", "gappy", "ABSENT"], "B": ["G3", "G4"], "C": ["G5"]}
    study = rb.build_study(expression, planted.classes, sets, collapse=collapse, exclude=["sim1"])
    result = {
        "rank": lambda: rb.rank_pathways(study, ntree=20, top=0, **SMALL),
        "hunt": lambda: rb.hunt_pathways(study, ntree=10, replicates=8, null_draws=200, **SMALL),
        "enrich": lambda: rb.enrich_pathways(study, method="fisher", permutations=20, **SMALL),
    }[analysis]()
    found = tallies(page(result))
    assert found["60 Samples"] == ["59 analysed", "1 excluded by name"]
    assert sum(int(line.split()[0]) for line in found["51 Gene rows of the data"]) == expression.shape[1]
    assert "3 Gene sets" in found
    if analysis == "rank":
        assert found["3 Gene sets"] == ["2 analysed", "1 with fewer than 2 genes in the data"]
        members = ["4 in the data", "1 in the data, but left out", "1 not in the data"]
        assert found["6 Genes that the analysed sets name"] == members


def test_a_survival_page_gives_direction_hazard_and_the_c_index(rankings, hunt, page):
    result = rankings["survival"]
    soup, best = page(result), result.pathways.iloc[0]
    row = table(soup, "#table").iloc[0]
    shown = row[["c_index", "c_index_low", "c_index_high"]].astype(float)
    np.testing.assert_allclose(shown, 1 - best[["oob_error", "high", "low"]].astype(float), atol=1e-3)
    for one, soup in ((result, page(result)), (hunt, page(hunt))):
        genes = table(soup, "#pathway-1 .heat")
        effects = one.genes.drop_duplicates("gene").set_index("gene")["effect"][genes["Gene"]]
        np.testing.assert_allclose(genes["Hazard ratio"].astype(float), np.exp(effects), rtol=1e-2)
        words = np.where(effects > 0, "worse survival", "better survival")
        assert list(genes["High expression goes with"]) == list(words)
        assert "C-index" in texts(soup, ".lead")[0]
        assert "high risk (30)" in texts(soup, "svg text")


@pytest.mark.parametrize("kind", KINDS)
def test_every_page_says_what_to_quote_and_points_to_no_file(every_kind, page, kind):
    soup = page(every_kind[kind])
    assert "Quote " in texts(soup, ".reading")[0]
    assert not re.search(r"\.(tsv|graphml)", texts(soup, "main")[0])
    (methods,) = texts(soup, "#paste")
    assert every_kind[kind].study.y.name in methods
    assert "rfbridge: pathway analysis with random forests" in methods
    assert ("Benjamini, Hochberg (1995)" in methods) == ("padj" in every_kind[kind].pathways)


def test_out_of_bag_is_defined_where_it_first_appears(rankings, page):
    first = next(p for p in page(rankings["classes"]).select("main p") if "out-of-bag" in p.get_text())
    assert "never saw it" in first.find_next_sibling().get_text()


def test_the_methods_name_the_collection_and_cite_what_was_used(planted, page):
    counts = pd.DataFrame(np.random.default_rng(1).negative_binomial(3, 0.01, (60, 48))).set_axis(
        planted.expression.index
    )
    counts.columns = planted.expression.columns
    result = rb.rank_pathways(counts, planted.classes, planted.gene_sets, normalize="counts", ntree=20, top=0, **SMALL)
    sources = (
        {
            "role": "gene_sets",
            "name": "hallmark",
            "sha256": "0",
            "release": "7.5",
            "citation": "Cite me.",
            "terms": "Free.",
        },
        {"role": "gene_sets", "name": "mine.gmt", "sha256": "1"},
    )
    soup = page(replace(result, study=replace(result.study, sources=sources)))
    for part in ["from hallmark (release 7.5) and the file mine.gmt", "Cite me.", "Anders, Huber (2010)"]:
        assert part in texts(soup, "#paste")[0]
    assert "Terms of use of hallmark: Free." in texts(soup, "#methods p")


def test_samples_that_most_pathways_misclassify_are_gathered(mislabelled, page):
    ranking, heading = rb.rank_pathways(*mislabelled, ntree=100, **SMALL), "h4:-soup-contains('again and again')"
    rows = table(page(ranking), f".browsable:has({heading})")
    assert rows.drop(columns="outlier").to_numpy().tolist() == [["s0", "3", "b", "a"]]
    assert not page(replace(ranking, pathways=ranking.pathways.assign(pval=0.5, padj=0.5))).select(heading)


def test_no_sample_that_was_left_out_is_named(planted, page):
    names = [f"Case-{number}x" for number in range(60)]
    samples = planted.classes.to_frame().assign(patient=[f"Person{number}x" for number in range(60)])
    samples = samples.set_axis([name.upper() for name in names])
    options = {"samples": samples, "exclude": ["Case-0x"], "where": "patient!=Person1x"}
    result = small_hunt(
        rb.build_study(planted.expression.set_axis(names), "status", planted.gene_sets, **options), None, None
    )
    assert "Case-0x" in " ".join(result.study.notes)
    soup = page(result)
    assert not re.search(r"case-[01]x|person1x|\bexclude\b", everything(soup), re.IGNORECASE)
    assert "We left out 2 other samples" in texts(soup, "#paste")[0]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "find"])
def test_runs_of_the_first_format_are_drawn(page, kind):
    result = rb.load(Path(__file__).parents[1] / "fixtures" / "run-v1" / kind)
    soup = page(result)
    assert result.pathways["pathway"][0] in texts(soup, "#table td")
    assert "did not record which" in texts(soup, "#left-out")[0]


def test_a_subclass_of_ranking_with_its_own_order_is_drawn(rankings):
    @dataclass(frozen=True, eq=False, repr=False, kw_only=True)
    class Scored(Ranking):
        kind = "scored"

        def ordered_by(self):
            return ["score"]

        def findings(self):
            return ["A verdict."]

    plain = rankings["classes"]
    fields = {name: getattr(plain, name) for name in plain.__dataclass_fields__ if name not in ("kind", "noun")}
    result = Scored(**fields | {"pathways": plain.pathways.assign(score=range(8, 0, -1))})
    assert render(result, rank.content(result)).count("<svg") == 12


def test_a_result_with_no_outcome_is_drawn(planted, page):
    @dataclass(frozen=True, eq=False, repr=False, kw_only=True)
    class Bare(Result):
        kind = "bare"

    study = rb.build_study(planted.expression, None, planted.gene_sets)
    soup = page(Bare(pathways=pd.DataFrame({"pathway": list(study.gene_sets)}), study=study, settings=Settings()))
    assert "No outcome was given." in texts(soup, "#paste")[0]


def test_ten_thousand_sets_of_a_hundred_genes_fit_in_three_megabytes(rankings, tmp_path):
    """That leaves two for the figures of a usual twenty pathways."""
    result, random = rankings["classes"], np.random.default_rng(1)
    genes = np.array([f"GENE{number}" for number in range(20_000)], dtype=object)
    sets = {f"SET_{random.bytes(12).hex()}": tuple(genes[random.integers(20_000, size=100)]) for _ in range(10_000)}
    numbers = {name: random.random(10_000) for name in result.pathways.select_dtypes("float")}
    pathways = result.pathways.sample(10_000, replace=True, random_state=1, ignore_index=True)
    pathways = pathways.assign(pathway=list(sets), **numbers)
    study = replace(result.study, gene_sets=sets, named_sets=sets)
    write_report(replace(result, pathways=pathways, study=study, genes=result.genes.head(0)), tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 3e6
