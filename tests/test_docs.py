"""The examples in the manual run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_and_r_examples_run(page, tmp_path, monkeypatch, rscript):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert names.keys() & {"rb", "reference"}
    for block in blocks(page, "r"):
        Path("example.R").write_text(block)
        rscript("example.R")


@pytest.mark.parametrize(("page", "reports"), [("tutorial.md", 3), ("replicating.md", 5)])
def test_the_tutorials_commands_run_with_small_forests(page, reports, data, cli, tmp_path):
    for source in [*(data / "p53").iterdir(), *(data / "genesets").iterdir(), *(data / "hapmap").iterdir()]:
        (tmp_path / source.name.replace("_2005", "").replace("expression", "counts")).symlink_to(source)
    genes = pd.read_csv(data / "genes" / "human_genes.tsv.gz", sep="\t").dropna(subset="ensembl")
    # A file wins over a name, so nothing is downloaded.
    genes.drop_duplicates("ensembl")[["ensembl", "symbol"]].to_csv(tmp_path / "ensembl", sep="\t", index=False)
    commands = "".join(blocks(ROOT / "docs" / page, "sh")).replace("\\\n", "").splitlines()
    smaller = {"rank": "--ntree 20 --top 1", "hunt": "--ntree 10 --replicates 20 --null-draws 200"}
    smaller |= {"find": "--ntree 10 --top 1 --null-draws 200", "validate": "--random-sets 2"}
    for command in commands:
        quick = re.sub(r"permutations (\d)\d+", r"permutations \1", command)
        _, name, *flags = shlex.split(quick)
        done = cli(name, *flags, *smaller.get(name, "").split(), cwd=tmp_path)
        assert (done.returncode, "Warning" in done.stderr) == (0, False), done.stderr
    assert len(list(tmp_path.glob("*/report.html"))) == reports


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
