"""A finished table of results, written as LaTeX, Markdown or HTML."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from .pictures import templates

_DAGGER, _PLUS_MINUS, _DASH = "\N{DAGGER}", "\N{PLUS-MINUS SIGN}", "\N{EN DASH}"
_IN_LATEX = {character: rf"\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}",
}  # fmt: skip
# pdflatex reads accented Latin letters, but not the Greek ones that name parameters.
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi "
    "chi psi omega"
)
_IN_LATEX |= {
    unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('mb', 'm')}"): f"$\\{name}$"
    for name in _GREEK.split()
}


class Entry(NamedTuple):
    """A cell. One with a `size` in bytes has no code length, and spans all of its data set's."""

    mean: str = ""
    spread: str = ""
    best: bool = False
    significant: bool = False
    size: str = ""
    span: int = 1


@dataclass(frozen=True)
class ResultsTable:
    """What `results_table` returns. It prints as Markdown, and shows as HTML in a notebook.

    Attributes
    ----------
    columns : dict
        The columns' headings, by the title above them.
    blocks : dict
        Each method's cells by its name, under "Unsupervised" and "Supervised".
    caption : str
    """

    columns: dict[str, list[str]]
    blocks: dict[str, dict[str, list[Entry]]]
    caption: str

    def to_latex(self, label: str = "tab:results", *, wide: bool = False) -> str:
        r"""Return a ``table`` for a document that has ``\usepackage{booktabs}``.

        If it also has ``graphicx``, a table that is too wide is scaled to fit.

        Parameters
        ----------
        label : str
            The name for ``\ref``.
        wide : bool, default False
            Make it a ``table*``, which spans both columns of a page.
        """
        if not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
            raise ValueError(f"A label has letters, digits and any of _:./-, got {label!r}.")
        headings = [heading for own in self.columns.values() for heading in own]

        def line(*cells: str) -> str:
            return " & ".join(cells) + r" \\"

        kind = "table*" if wide else "table"
        lines = [
            rf"\begin{{{kind}}}", r"\centering", rf"\caption{{{_latex(self.caption)}}}",
            rf"\label{{{label}}}", r"\medskip\small\setlength{\tabcolsep}{4pt}",
            r"\providecommand{\resizebox}[3]{#3}% for a document without graphicx",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * len(headings)}}}", r"\toprule",
        ]  # fmt: skip
        if any(self.columns):
            titles, rules, last = [], "", 1
            for title, own in self.columns.items():
                titles.append(_across(len(own), _latex(title)))
                rules += rf"\cmidrule(lr){{{last + 1}-{(last := last + len(own))}}}"
            lines += [line("", *titles), rules]
        lines.append(line("Method", *headings))
        for title, rows in self.blocks.items():
            lines += [r"\midrule", line(_across(len(headings) + 1, rf"\textsc{{{title}}}", "l"))]
            lines += [line(_latex(name), *map(_latex_cell, row)) for name, row in rows.items()]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", rf"\end{{{kind}}}", ""])

    def to_markdown(self) -> str:
        """Return the table in Markdown, with the caption below it."""
        headings = [
            _markdown(", ".join(filter(None, [title, heading])))
            for title, own in self.columns.items()
            for heading in own
        ]
        lines = [["Method", *headings], ["---", *["---:"] * len(headings)]]
        for title, rows in self.blocks.items():
            lines.append([f"**{title}**", *[""] * len(headings)])
            for name, row in rows.items():  # Markdown has no cell that spans columns
                lines.append(
                    [_markdown(name), *(_markdown_cell(e) for e in row for _ in range(e.span))]
                )
        table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
        return f"{table}\n{_markdown(self.caption)}\n"

    def to_html(self) -> str:
        """Return the table as a block of HTML, with the caption below it."""
        return templates.get_template("results.html").render(table=self)

    __repr__ = to_markdown
    _repr_html_ = to_html


def _latex(text: str) -> str:
    return "".join(_IN_LATEX.get(character, character) for character in " ".join(text.split()))


def _across(span: int, text: str, align: str = "c") -> str:
    return rf"\multicolumn{{{span}}}{{{align}}}{{{text}}}" if span > 1 else text


def _latex_cell(entry: Entry) -> str:
    text = rf"\textbf{{{entry.mean}}}" if entry.best else entry.mean or "--"
    text += rf"\,{{\scriptsize$\pm$\,{entry.spread}}}" * bool(entry.spread)
    text += r"\rlap{$^\dagger$}" * entry.significant
    return _across(entry.span, rf"\textit{{{text} ({entry.size})}}" if entry.size else text)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_|&~$]|<(?! )|(?<=])[(\[]", r"\\\g<0>", " ".join(text.split()))


def _markdown_cell(entry: Entry) -> str:
    text = f"**{entry.mean}**" if entry.best else entry.mean or _DASH
    text += f" {_PLUS_MINUS} {entry.spread}" * bool(entry.spread) + _DAGGER * entry.significant
    return f"*{text} ({entry.size})*" if entry.size else text
