"""The network of the top pathways and their important genes, as a graph and as a plot."""

from __future__ import annotations

import os
from pathlib import Path

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from rfbridge.analyses.base import Result
from rfbridge.options import whole_number
from rfbridge.plots.selection import looked_into, merit, require, scored_genes
from rfbridge.plots.style import INK, canvas, label, looks, name_rows, plain, rows_size, say
from rfbridge.text import printable


def pathway_network(result: Result, *, top: int = 20, genes: int = 5) -> nx.Graph:
    """Join each of the ``top`` pathways of a ranking or a hunt to its ``genes`` leading genes (Pang et al. 2006).

    Nodes are ``pathway:NAME`` and ``gene:NAME``, with a ``name`` and a ``kind``. A pathway also has its ``rank`` and
    the numbers of its row, and a gene has ``n_pathways``, its number of edges. An edge has the gene's ``rank`` in the
    pathway and its ``weight``: its importance, or in a hunt minus its centred depth. Weights are all positive.
    """
    require(result, "rank", "hunt")
    names, genes = looked_into(result, whole_number("top", top, 1)), whole_number("genes", genes, 1)
    numbers = result.pathways.head(len(names)).select_dtypes("number").dropna(axis=1).rename(columns=printable)
    graph = nx.Graph()
    for rank, (name, row) in enumerate(zip(names, numbers.to_dict("records"), strict=True), 1):
        pathway = _add_node(graph, "pathway", name)
        graph.nodes[pathway].update(row, rank=rank)
        _, table, column = scored_genes(result, name)
        for place, (gene, weight) in enumerate(zip(table["gene"].head(genes), merit(table, column), strict=False), 1):
            if weight > 0:
                node = _add_node(graph, "gene", gene)
                graph.add_edge(pathway, node, rank=place, weight=float(weight))
                graph.nodes[node]["n_pathways"] = graph.degree[node]
    return graph


def _add_node(graph: nx.Graph, kind: str, name: str) -> str:
    node = f"{kind}:{printable(name)}"
    graph.add_node(node, name=printable(name), kind=kind)
    return node


def write_network(result: Result, path: str | os.PathLike[str], *, top: int = 20, genes: int = 5) -> None:
    """Write `pathway_network` as GraphML, which Cytoscape imports."""
    nx.write_graphml(pathway_network(result, top=top, genes=genes), Path(path).expanduser())


def network(result: Result, *, top: int = 20, genes: int = 5, ax: Axes | None = None) -> Axes:
    """The ``top`` pathways of a ranking or a hunt, joined to the genes that lead in two or more of them.

    A gene leads if it is among a pathway's first ``genes``. The most shared are drawn, as many as there is room for;
    `rfbridge.pathway_network` has them all.
    """
    graph = pathway_network(result, top=top, genes=genes)
    rows = {node: rank - 1 for node, rank in graph.nodes(data="rank") if rank}
    shared = [node for node, count in graph.nodes(data="n_pathways", default=0) if count > 1]
    shared = sorted(shared, key=lambda node: -graph.degree[node])[: max(3 * len(rows) // 2, 5)]
    shared.sort(key=lambda node: np.mean([rows[pathway] for pathway in graph[node]]))
    ax = canvas(ax, rows_size(len(rows)))
    if not shared:
        return say(ax, "No gene leads in two of the top pathways")
    along, curves, colours = np.linspace(0, 1, 17), [], []
    ease = along**2 * (3 - 2 * along)
    heights = (np.arange(len(shared)) + 0.5) * len(rows) / len(shared) - 0.5
    for node, height, (colour, _) in zip(shared, heights, looks(), strict=False):
        for pathway in graph[node]:
            curves.append(np.column_stack([along, rows[pathway] + (height - rows[pathway]) * ease]))
            colours.append(colour)
        name = label(graph.nodes[node]["name"], 14)
        ax.plot(1, height, "o", color=colour, ms=min(3 + 1.3 * graph.degree[node], 12))
        ax.annotate(name, (1, height), (9, 0), textcoords="offset points", va="center", fontsize="small", **plain(name))
    ax.add_collection(LineCollection(curves, colors=colours, linewidths=1.1, alpha=0.6, zorder=1))
    ax.plot(np.zeros(len(rows)), list(rows.values()), "s", color=INK, ms=4)
    name_rows(ax, [graph.nodes[node]["name"] for node in rows])
    ax.set(xlim=(-0.03, 1.06), xticks=[], frame_on=False)
    return ax
