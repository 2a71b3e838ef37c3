"""Fill the template with what every result has, and with the content of the module named after its kind."""

from __future__ import annotations

import importlib
import importlib.util
import json
import re
from pathlib import Path

import jinja2

from rfbridge.analyses.base import Result
from rfbridge.plots.graph import write_network
from rfbridge.report import methods
from rfbridge.report.counts import genes_used, tallies
from rfbridge.report.genes import colour_scale
from rfbridge.report.packing import Packer
from rfbridge.report.painter import Painter
from rfbridge.report.parts import PANEL, Chart, Content, Table, columns_of, numbered
from rfbridge.report.privacy import redactor
from rfbridge.report.readable import direction_meaning, readable, what_to_quote, with_definitions
from rfbridge.report.samples import data_section
from rfbridge.text import counted

_FIRST_ROWS = 20
_WRITTEN_ROWS = 600  # of a long table, for a reader without scripts; the script has them all

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    extensions=["jinja2.ext.loopcontrols"],
)
_templates.tests["chart"] = lambda block: isinstance(block, Chart)
_templates.filters["thousands"] = "{:,}".format
_templates.globals.update(zip=zip, PANEL=PANEL, FIRST_ROWS=_FIRST_ROWS, WRITTEN_ROWS=_WRITTEN_ROWS)


def render(result: Result, content: Content) -> str:
    linked = [section.pathway for section in content.sections if section.pathway is not None]
    anchors = {name: f"pathway-{place}" for place, name in enumerate(linked, 1)}
    study, redact = result.study, redactor(result)
    paint, packer = Painter(anchors), Packer(study.members())
    verdict, *others = [redact(sentence) for sentence in result.findings()] or [""]
    findings, definitions = with_definitions(result, [*re.split(r"(?<=\.) (?=[A-Z])", verdict, maxsplit=1), *others])
    page = _templates.get_template("page.html").render(
        result=result,
        content=content,
        findings=findings if verdict else [],
        reading=[*content.reading, *what_to_quote(result), *definitions],
        tiles=_tiles(result),
        pathways=_pathway_table(result, content),
        anchors=anchors,
        paint=paint,
        packer=packer,
        colour_scale=colour_scale(),
        data=data_section(result),
        tallies=tallies(result, packer.genes),
        notes=[redact(note) for note in study.notes],
        methods=" ".join(
            [
                methods.data_sentence(result),
                *methods.design_sentences(study, second_cohort=result.kind == "validate"),
                *map(redact, content.methods),
            ]
        ),
        references=methods.references(result, content.references),
        terms=methods.terms_of_use(study),
        settings={
            name: redact(json.dumps(value, ensure_ascii=False, default=str))
            for name, value in result.settings.record().items()
        },
    )
    paint.warn()
    return page


def _tiles(result: Result) -> list[tuple[str, str]]:
    study = result.study
    return [
        (counted(len(study.expression), "sample"), methods.outcome_words(study.outcome)),
        (counted(len(study.gene_sets), "gene set"), f"with {counted(genes_used(result), 'gene')} analysed"),
    ]


def _pathway_table(result: Result, content: Content) -> Table:
    table = result.pathways if len(result.pathways) == 1 else numbered(result.pathways)
    meanings = dict(content.meanings)
    if "direction" in table:
        meanings.setdefault("direction", direction_meaning(result.study.y))
    caption = "Click a row to see the set's genes, and a heading to sort." if len(table) > 1 else ""
    return Table("", caption, columns_of(readable(table, result), meanings), browsable=True)


def write_report(result: Result, folder: Path) -> None:
    """Write ``report.html`` into a folder, and ``network.graphml`` for a ranking or a hunt."""
    if (content := _content(result)).network:
        write_network(result, folder / "network.graphml")
    (folder / "report.html").write_text(render(result, content), encoding="utf-8", newline="\n", errors="replace")


def _content(result: Result) -> Content:
    module = f"{__package__}.{result.kind}"
    return importlib.import_module(module).content(result) if importlib.util.find_spec(module) else Content()
