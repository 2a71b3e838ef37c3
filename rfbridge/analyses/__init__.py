"""The analyses, and the one registry of them.

The command line, the public functions, the loader and the report all find an analysis here.
"""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rfbridge.analyses import settings
from rfbridge.options import Settings

if TYPE_CHECKING:
    from rfbridge.analyses.base import Analysis


@dataclass(frozen=True)
class Entry:
    """An analysis is named by its command. ``function`` is the public one, and ``implementation`` its class.

    It starts from a study, or else from the arguments in ``starts_from``, of which the first is a finished run.
    A ``cohort`` is expression and an optional outcome, which take the options of a study.
    """

    summary: str
    settings: type[Settings]
    function: str
    implementation: str
    starts_from: tuple[str, ...] = ()

    @property
    def reads_data(self) -> bool:
        return not self.starts_from or "cohort" in self.starts_from

    def load(self) -> type[Analysis[Any]]:
        """Imported only now, so that --help is instant."""
        return pkgutil.resolve_name(f"{__name__}.{self.implementation}")


ANALYSES = {
    "find": Entry(
        "find the pathways that matter: start here", settings.FindSettings, "find_pathways", "find:FindAnalysis"
    ),
    "rank": Entry(
        "rank pathways by one forest each (Pang et al. 2006)",
        settings.RankSettings,
        "rank_pathways",
        "rank:RankAnalysis",
    ),
    "hunt": Entry(
        "hunt for pathways with forests on all genes (Chen and Ishwaran 2013)",
        settings.HuntSettings,
        "hunt_pathways",
        "hunt:HuntAnalysis",
    ),
    "inspect": Entry(
        "look inside one pathway of a saved run",
        settings.InspectSettings,
        "inspect_pathway",
        "inspect:InspectAnalysis",
        ("run", "pathway"),
    ),
    "rescore": Entry(
        "score a saved hunt against other gene sets, with no R",
        settings.RescoreSettings,
        "rescore_hunt",
        "hunt:RescoreAnalysis",
        ("run", "gene_sets"),
    ),
    "validate": Entry(
        "apply the forests of a saved run to a second cohort",
        settings.ValidateSettings,
        "validate_pathways",
        "validate:ValidateAnalysis",
        ("run", "cohort"),
    ),
    "compare": Entry(
        "set the forest beside seven other classifiers",
        settings.CompareSettings,
        "compare_classifiers",
        "compare:CompareAnalysis",
    ),
    "enrich": Entry(
        "test pathways by a method that the papers compare with",
        settings.EnrichSettings,
        "enrich_pathways",
        "enrich:EnrichAnalysis",
    ),
}
