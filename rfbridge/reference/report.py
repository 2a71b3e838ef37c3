"""What a check found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rfbridge.text import counted

Status = Literal["agrees", "differs", "unreadable", "not supplied", "not judged"]
_FAULTS = ("differs", "unreadable")


@dataclass(frozen=True)
class Finding:
    """The verdict on one stage of one case. ``tree`` is the first tree that differs, where the stage has trees."""

    case: str
    stage: str
    status: Status
    detail: str = ""
    tree: float | None = None
    absent_columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    """The ``findings`` for every stage of every case, in order. ``str`` of it is what the command prints."""

    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()
    require_all: bool = False

    def __bool__(self) -> bool:
        return self.passed

    @property
    def passed(self) -> bool:
        """Whether something was compared and all of it agrees."""
        return (
            bool(self._having("agrees")) and not self._having(*_FAULTS) and not (self.require_all and self.not_supplied)
        )

    @property
    def not_supplied(self) -> list[str]:
        """As ``case/stage.tsv``, or with ``:column`` after that."""
        files = [f"{one.case}/{one.stage}.tsv" for one in self._having("not supplied")]
        return files + [f"{one.case}/{one.stage}.tsv:{name}" for one in self.findings for name in one.absent_columns]

    def first_difference(self, case: str | None = None) -> Finding | None:
        """The fault to mend first, in this case or in the first case that has one."""
        faults = self._having(*_FAULTS, case=case)
        if not faults:
            return None
        # Trees draw from one stream in turn, so a wrong split in one tree changes the bags of all later ones.
        first, by_tree = faults[0], [one for one in faults if one.case == faults[0].case and one.tree is not None]
        return first if first.tree is None else min(by_tree, key=lambda one: one.tree or 0)

    def _having(self, *statuses: str, case: str | None = None) -> list[Finding]:
        return [one for one in self.findings if one.status in statuses and case in (None, one.case)]

    def _case_lines(self, case: str) -> list[str]:
        first, agreeing = self.first_difference(case), self._having("agrees", case=case)
        absent = [name.removeprefix(f"{case}/") for name in self.not_supplied if name.startswith(f"{case}/")]
        lines = [f"{case}: {'FAILED' if first else 'agrees' if agreeing else 'nothing compared'}"]
        if first:
            lines.append(f"  first difference in {first.stage}: {first.detail}")
            lines += [f"  also {one.stage}: {one.detail}" for one in self._having(*_FAULTS, case=case) if one != first]
        for status in ("agrees", "not judged"):
            stages: dict[str, list[str]] = {}
            for one in self._having(status, case=case):
                stages.setdefault(one.detail, []).append(one.stage)
            lines += [f"  {status} {detail}: {', '.join(names)}" for detail, names in stages.items()]
        if absent:
            lines.append(f"  not supplied: {', '.join(absent[:16])}{', ...' if len(absent) > 16 else ''}")
        return lines

    def __str__(self) -> str:
        lines = [line for case in dict.fromkeys(one.case for one in self.findings) for line in self._case_lines(case)]
        compared, faults = self._having("agrees", *_FAULTS), self._having(*_FAULTS)
        if compared:
            verdict = (
                f"{'PASSED' if self.passed else 'FAILED'}: {len(compared) - len(faults)} of "
                f"{counted(len(compared), 'output')} agree, in {counted(len({one.case for one in compared}), 'case')}; "
                f"{len(self.not_supplied)} not supplied."
            )
        else:
            verdict = "FAILED: nothing was compared. A port's tables go in PORT/<case>/, named as in <case>/expected/."
        return "\n".join([*lines, *self.notes, verdict])
