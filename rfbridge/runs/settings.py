"""The options of running, none of which changes a number."""

import os
from dataclasses import dataclass
from typing import Annotated, Any

from rfbridge.options import Option, Settings, truth, whole


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    outdir: Annotated[
        str | os.PathLike[str] | None,
        Option("the folder for the results, from which an interrupted run resumes", metavar="DIR"),
    ] = None
    overwrite: Annotated[bool, Option("replace a different run in the folder, once this one is complete", truth)] = (
        False
    )
    report: Annotated[bool, Option("the report and the network", truth, flag="--no-report")] = True
    jobs: Annotated[int | None, Option("workers; by default all usable cores", whole(1, 4096))] = None
    scheduler: Annotated[
        Any, Option("the address of a Dask cluster, or a client, to grow the forests on", metavar="ADDRESS")
    ] = None
    progress: Annotated[bool, Option("progress bars on standard error", truth, flag="--quiet")] = False

    def start_r_for(self, analysis: Settings) -> None:
        """Let R start while the inputs are read, if this analysis will need it on this machine."""
        if analysis.uses_r and self.scheduler is None:
            from rfbridge.engine.process import warm_up

            warm_up(min(self.jobs or 2, 2))
