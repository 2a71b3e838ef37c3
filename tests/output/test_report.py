import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import rfbridge as rb
from rfbridge.analyses.base import Result
from rfbridge.options import Settings
from rfbridge.report.page import write_report
from rfbridge.report.parts import columns_of
from rfbridge.study.design import Design
from tests.output.conftest import AWKWARD, SMALL, everything, texts


@pytest.mark.parametrize(
    ("kind", "package", "figure"),
    [
        ("classes", "randomForest", "Votes"),
        ("regression", "randomForest", "Predictions"),
        ("survival", "randomForestSRC", "Survival by predicted risk"),
    ],
)
def test_pages_of_rankings_and_inspections(rankings, inspections, page, kind, package, figure):
    result = rankings[kind]
    soup = page(result)
    assert " ".join(texts(soup, ".verdict p")) == " ".join(result.findings())
    assert texts(soup, "article[id] h3") == [f"{row + 1}. {result.pathways['pathway'][row]}" for row in range(2)]
    assert texts(soup, "#pathway-1 td.gene") == list(result.genes["gene"][:6])
    assert figure in texts(soup, "#pathway-1 h4")
    (methods,) = texts(soup, "#paste")
    for part in [f"{package} {result.versions[package]}", f"R {result.versions['R']}", "60 trees", "22:2028"]:
        assert part in methods
    soup = page(inspections[kind])
    assert {figure, "Proximity", inspections[kind].partial["gene"][0]} < set(texts(soup, "figure h4"))
    assert ("Confusion" in texts(soup, "h4")) == (kind == "classes")


def test_a_saved_hunt_has_its_report_and_network(hunt, tmp_path):
    soup = BeautifulSoup((hunt.save(tmp_path) / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert len(soup.select("article[id] svg")) == len(hunt.pathways)
    assert "40 forests of 20 trees" in texts(soup, "#paste")[0]
    assert (tmp_path / "network.graphml").exists()


def test_noise_is_called_noise_with_no_pathway_looked_into(planted, page):
    sets = {name: genes for name, genes in planted.gene_sets.items() if name.startswith("NOISE")}
    soup = page(rb.rank_pathways(planted.expression, planted.classes, sets, ntree=20, top=0, permutations=9, **SMALL))
    assert texts(soup, ".headline")[0].startswith("No pathway passes")
    assert "up to 9 permutations" in texts(soup, "#paste")[0]
    assert not soup.select("article")


def test_both_rankings_are_shown_after_outliers_are_removed(mislabelled, page):
    soup = page(rb.rank_pathways(*mislabelled, ntree=100, top=2, remove_outliers=True, **SMALL))
    assert texts(soup, "article h3")[0] == "The ranking before outliers were removed"
    assert "with the outliers" in texts(soup, "#summary svg text")
    assert texts(soup, ".tally > p")[1].startswith("1 an outlier")
    assert not re.search(r"\bs0\b", everything(soup))
    assert "optimistic" in texts(soup, "#paste")[0]


def test_any_kind_of_result_gets_a_page_and_long_lists_are_cut(rankings, page):
    class Other(Result):
        kind = "other"

    skipped = pd.DataFrame({"kind": "gene", "name": [f"g{n}" for n in range(50_000)], "reason": "constant"})
    skipped.loc[49_000:, "reason"] = skipped["name"]
    study = replace(rankings["classes"].study, skipped=skipped)
    table = pd.DataFrame({"pathway": ["A", "B"], "score": [1.5, np.nan]})
    soup = page(Other(pathways=table, study=study, settings=Settings()))
    assert "1.50" in texts(soup, "#table tbody")[0]
    reasons = texts(soup, "#left-out summary")
    assert (reasons[0], reasons[-1]) == ("49,000 constant", "993 other reasons")
    assert len(str(soup)) < 80_000


def test_numbers_keep_the_digits_that_tell_them_apart():
    frame = pd.DataFrame({"p": [1.234e-9, 0.5], "depth": [3.9061, 3.9163], "big": [123456.7, np.nan]})
    cells = [column.cells for column in columns_of(frame)]
    assert cells == [["1.23e-09", "0.500"], ["3.9061", "3.9163"], ["123,457", ""]]


def test_names_stay_text(awkward, page, tmp_path):
    for result in awkward:
        soup = page(result)
        assert len(soup.select("script")) == 1
        assert not soup.select("#injected")
        assert AWKWARD[0] in texts(soup, "h1, #table a")
    assert {AWKWARD[0], AWKWARD[2], AWKWARD[3]} < set(texts(soup, "svg text"))
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "network.graphml"}


def test_a_failing_figure_costs_only_itself(rankings, page, monkeypatch):
    def broken(*_, **__):
        raise ValueError("no <ink>")

    monkeypatch.setattr(rb.plots, "score_spread", broken)
    with pytest.warns(UserWarning, match="lacks 1 of its 12 figures, first All pathways"):
        soup = page(rankings["classes"])
    assert texts(soup, ".failed") == ["This figure could not be drawn: no <ink>"]
    assert len(soup.select("svg")) == 11


def test_the_page_is_the_same_from_threads_and_under_any_style(rankings, tmp_path):
    def written(name):
        (tmp_path / name).mkdir()
        write_report(rankings["classes"], tmp_path / name)
        return (tmp_path / name / "report.html").read_bytes()

    alone = written("alone")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(3) as pool:
            assert set(pool.map(written, "abc")) == {alone}
        assert dict(dict.items(matplotlib.rcParams)) == dict(dict.items(before))


def test_importing_loads_no_matplotlib_and_a_report_no_pyplot(rankings, tmp_path):
    rankings["classes"].save(tmp_path / "run", report=False)
    script = (
        "import sys, rfbridge as rb; assert 'matplotlib' not in sys.modules;"
        "rb.load('run').save('again'); assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", script], cwd=tmp_path, check=True)
    assert [path.parent.name for path in tmp_path.glob("*/report.html")] == ["again"]


def test_a_large_study_gives_a_small_page(rankings, tmp_path):
    result, samples = rankings["survival"], np.tile(np.arange(60), 34)
    random = np.random.default_rng(1)
    study = replace(
        result.study,
        expression=result.study.expression.iloc[samples],
        outcome=result.study.outcome.take(samples),
        design=Design(len(samples)),
    )
    predictions = result.predictions.iloc[[*samples, *(60 + samples)]].assign(mds1=random.random(2 * len(samples)))
    write_report(replace(result, study=study, predictions=predictions), tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 2 * 5e6 / 20  # these are 2 sections of a usual 20
