"""The IMH and Gemb papers' experiments, and today's methods, as one report."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._runtime.checks import check_choice, check_integer
from .._runtime.outputs import check_report_path, to_csv, write_report, writing
from ..plots.report import Section, render_report
from . import gemb_paper, imh_paper, modern
from .plan import Plan

_PAPERS = {"imh": imh_paper.sections, "gemb": gemb_paper.sections, "modern": modern.sections}


def reproduce(
    folder: str | Path = "hashlab-report",
    scale: str = "full",
    *,
    paper: str | None = None,
    seeds: int | None = None,
    announce: Callable[[str], None] = lambda _: None,
    **options: Any,
) -> Path:
    """Run the experiments of the IMH and Gemb papers, and a comparison of recent methods.

    Parameters
    ----------
    folder : str or Path, default "hashlab-report"
        Where "report.html" and a CSV file for each experiment are written.
    scale : {"quick", "full", "large"}, default "full"
        "quick" needs no download. "full" uses MNIST, CIFAR-10 and siftsmall. "large" adds LabelMe,
        SIFT1M and GIST1M, and computes CNN features. The report names data that it lacks.
    paper : {"imh", "gemb", "modern"}, optional
        Run only this part. "modern" compares recent methods on CNN features.
    seeds : int, optional
        The number of seeds. By default 1 at the quick scale, and 3 otherwise.
    announce : callable, optional
        Called with the title of each finished section.
    **options
        Passed to `sweep`.

    Returns
    -------
    report : Path
        The path of the HTML page.
    """
    check_choice("scale", scale, ["quick", "full", "large"])
    check_choice("paper", paper, [None, *_PAPERS])
    seeds = check_integer("seeds", (1 if scale == "quick" else 3) if seeds is None else seeds)
    plan, report, sections = Plan(scale, seeds, options), Path(folder) / "report.html", []
    check_report_path(report)
    report.parent.mkdir(parents=True, exist_ok=True)
    for run in _PAPERS.values() if paper is None else [_PAPERS[paper]]:
        for section in run(plan):
            sections.append(section)
            if section.table is not None:
                stem = re.sub(r"\W+", "-", section.title.lower().replace("'", ""))
                table = section.table.drop(columns="by_query", errors="ignore")
                with writing(report.with_name(f"{stem}.csv")) as file:
                    file.write(to_csv(table).encode())
            announce(section.title)
    if not sections:
        raise FileNotFoundError(f"No data to run on; try --quick. {[*plan.skipped.values()][-1]}")
    for name, cause in plan.skipped.items():
        sections.append(Section(f"Left out: {name}", cause))
        announce(f"Left out {name}: {cause}")
    summary = (
        f"At the {scale} scale, with each method's defaults. Sweeps show the mean and standard "
        f"deviation over {seeds} seed{'s' * (seeds > 1)}; a seed draws both the split and the fit."
    )
    write_report(report, render_report("IMH, Gemb and today's methods", summary, sections))
    return report
