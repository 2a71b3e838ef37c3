import base64
import re
import zlib

import matplotlib.figure
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import rfbridge as rb
from rfbridge.report.page import write_report

SMALL = {"jobs": 1, "progress": False}
AWKWARD = [
    "$\\frac{$ and $x_{",
    '<script>alert("x")</script><b id="injected">',
    "_leading & 'quoted'",
    "TGF-β 細胞周期",
    "../../up\x07 {{ 7 * 7 }}",
    "KEGG_" + "VERY_LONG_" * 30 + "NAME",
]


@pytest.fixture(scope="session")
def rankings(planted, outcomes):
    return {
        kind: rb.rank_pathways(planted.expression, outcome, planted.gene_sets, ntree=60, top=2, **SMALL)
        for kind, outcome in outcomes.items()
    }


@pytest.fixture(scope="session")
def inspections(rankings):
    return {kind: ranking.inspect("PLANTED_1", partial=1, **SMALL) for kind, ranking in rankings.items()}


def small_hunt(expression, outcome, gene_sets, seed=1):
    return rb.hunt_pathways(expression, outcome, gene_sets, seed=seed, ntree=20, replicates=40, null_draws=200, **SMALL)


@pytest.fixture(scope="session")
def hunt(planted):
    return small_hunt(planted.expression, planted.survival, planted.gene_sets)


@pytest.fixture(scope="session")
def overlapping(planted):
    """A ranking of 30 sets, of which the first few share the planted genes."""
    genes = list(planted.expression.columns)
    sets = {f"SET_{start}": genes[start : start + 4 + start % 5] for start in range(30)}
    return rb.rank_pathways(planted.expression, planted.classes, sets, ntree=40, top=3, **SMALL)


@pytest.fixture(scope="session")
def mislabelled():
    """Expression, classes and sets. The classes are far apart in every gene, and the sample s0 has the wrong one."""
    data = rb.simulate_planted(n_samples=60, n_sets=3, set_size=6)
    expression = data.expression.set_axis([f"s{number}" for number in range(60)])
    expression.iloc[:30] += 10
    classes = pd.Series(["b"] + ["a"] * 29 + ["b"] * 30, expression.index)
    return expression, classes, data.gene_sets


@pytest.fixture(scope="session")
def awkward(mislabelled):
    """A ranking, an inspection and a hunt in which every kind of name is awkward."""
    expression, classes, _ = mislabelled
    genes = [f"{name}{number}" for number in range(3) for name in AWKWARD]
    samples = [f"{name}{number}" for number in range(10) for name in AWKWARD]
    expression = expression.set_axis(genes, axis=1).set_axis(samples)
    classes = classes.map({"a": "_$a^{$", "b": "<i>細胞"}).set_axis(samples)
    sets = {name: genes[start : start + 5] for start, name in enumerate(AWKWARD)}
    ranking = rb.rank_pathways(expression, classes, sets, ntree=50, **SMALL)
    return ranking, ranking.inspect(AWKWARD[0], partial=5, **SMALL), small_hunt(expression, classes, sets)


@pytest.fixture(scope="session")
def named(planted):
    """A ranking of 30 sets with genes that are also parts of names, one that the data lack, and formulas."""
    expression = planted.expression.rename(columns={"G1": "MET", "G2": "BAX", "G3": "MDM2", "G4": "=1+1"})
    genes = list(expression.columns[6:40])
    sets = {f"METABOLISM_{start}": genes[start : start + 3] for start in range(26)}
    sets |= {"BOTH": ["BAX", "MDM2", "MET"], "ONE": ["BAX", "G7", "ABSENT"], '@SUM("x")': ["=1+1", "G8"]}
    sets |= {"OTHER": ["MDM2", "G9"], "TINY": ["G9", "NOWHERE"]}
    return rb.rank_pathways(expression, planted.classes, sets, ntree=30, top=2, **SMALL)


@pytest.fixture(scope="session")
def every_kind(planted, rankings, inspections, hunt):
    data = planted.expression, planted.classes, planted.gene_sets
    return {
        "find": rb.find_pathways(*data, ntree=20, top=2, null_draws=2000, **SMALL),
        "rank": rankings["survival"],
        "hunt": hunt,
        "inspect": inspections["regression"],
        "compare": rb.compare_classifiers(*data, classifiers=["lda"], repeats=1, bootstraps=0, **SMALL),
        "enrich": rb.enrich_pathways(data[0], planted.survival, data[2], method="fisher", permutations=50, **SMALL),
    }


@pytest.fixture
def page(tmp_path):
    def page(result):
        write_report(result, tmp_path)
        return BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")

    return page


def texts(soup, selector):
    return [tag.get_text().strip() for tag in soup.select(selector)]


def everything(soup):
    """The page's text and attributes with its compressed tables, and without its images."""
    tables = zlib.decompress(base64.b64decode(soup.select_one("#packed")["data-text"])).decode()
    return re.sub(r'(src|href|data-text|data-members)="[^"]*"', "", str(soup)) + tables


@pytest.fixture
def ax():
    return matplotlib.figure.Figure((8, 5), layout="constrained").add_subplot()
