"""The exceptions and warnings that rfbridge raises."""

import re

_QUOTE_OR_FLAG = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*")|(?<![\w/-])--(?P<flag>[a-z][\w-]*)"""
    r"(?: (?:(?P<quoted>'[^']*')|(?P<word>none|counts|ensembl|entrez|classification|regression|mean|\d+)\b))?"
)
_ARGUMENTS = {"gmt": "gene_sets", "data": "expression", "cls": "outcome"}


def _as_keyword(found: re.Match[str]) -> str:
    if not (flag := found["flag"]):
        return found[0]
    name, word = _ARGUMENTS.get(flag, flag.replace("-", "_")), found["word"]
    value = found["quoted"] or (word and (word if word.isdigit() else repr(word)))
    return f"{name}={value}" if value else name


class RfbridgeError(Exception):
    """A failure whose message is written for the user.

    Messages name options as flags. The command line prints that text, and Python shows keywords in their place.
    """

    @property
    def with_flags(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return _QUOTE_OR_FLAG.sub(_as_keyword, self.with_flags)


class InputError(RfbridgeError, ValueError):
    """The files or options cannot be analysed as given. The command line exits with status 2."""


class EngineError(RfbridgeError, RuntimeError):
    """R could not be installed or started, or a task failed in it."""


class DownloadError(RfbridgeError, RuntimeError):
    """A collection or an identifier map could not be fetched."""


class OutputError(RfbridgeError, OSError):
    """Results could not be written."""


class RWarning(UserWarning):
    """A warning given by R, passed on once a run."""
