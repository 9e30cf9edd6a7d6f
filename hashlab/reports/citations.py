"""The methods' BibTeX."""

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

from ..experiments.references import EXACT, REFERENCES, row_name
from ..methods.imh import IMH
from ..methods.registry import METHODS

_OF_STEPS = {"Gemb": METHODS["Gemb + ITQ"].cites, "WhRank": "zhang2013binary"}


def cite(methods: Any) -> str:
    """Return the BibTeX entries of some methods' papers, each once.

    Parameters
    ----------
    methods : name or model, or a list or dict of them
        The methods to cite, including any reference rows of `sweep`, such as "OPQ". A method
        without a paper, such as one of your own, adds nothing.

    Returns
    -------
    bibtex : str
        The entries, ready for a .bib file.

    Examples
    --------
    >>> import hashlab as hl
    >>> hl.cite("CSQ").splitlines()[0]
    '@inproceedings{yuan2020central,'
    """
    text = files(__package__).joinpath("references.bib").read_text("ascii")
    entries = {found[1]: found[0] for found in re.finditer(r"@\w+\{(\w+),.*?\n}\n", text, re.S)}
    return "\n".join(entries[key] for key in dict.fromkeys(_keys(methods)))


def _keys(method: Any) -> list[str]:
    if isinstance(method, Mapping):
        method = method.values()
    if isinstance(method, IMH) and (method.rotate or method.supervised):  # the journal's variants
        method = "IMH-rotated"
    if hasattr(method, "steps"):
        method = [step for _, step in method.steps if not isinstance(step, str | None)]
    if isinstance(method, Iterable) and not isinstance(method, str):
        return [key for one in method for key in _keys(one)]
    if not isinstance(method, str):
        kind = method if isinstance(method, type) else type(method)
        return _keys(kind.__name__) if kind.__module__.startswith("hashlab.") else []
    name = {step.lower(): step for step in _OF_STEPS}.get(method.lower()) or row_name(method)
    if name.startswith("Gemb + "):
        return _keys(name.split(" + ", 1))
    if name in _OF_STEPS:
        return [_OF_STEPS[name]]
    return [] if name == EXACT else (METHODS.get(name) or REFERENCES[name]).cites.split()
