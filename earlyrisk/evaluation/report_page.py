"""A report as one HTML page."""

from earlyrisk.evaluation.pages import Axis, line_plot, render
from earlyrisk.evaluation.report import Report
from earlyrisk.evaluation.tables import size_of, tables_of


def as_html(report: Report) -> str:
    found = Axis("Share of label 1 found", (0, 1))
    false, posts = Axis("Share of label 0 passing", (0, 1)), Axis("Posts seen", log=True)
    sections = [
        {
            "title": title,
            "size": size_of(variant),
            "tables": list(tables_of(variant)),
            "plots": [
                line_plot("Every threshold on the peak score", variant.roc, false, found),
                line_plot("How soon the alerts come", variant.found_by_post, posts, found),
            ],
        }
        for title, variant in report.variants().items()
    ]
    users = Axis("Share of users", (0, 1))
    dates = line_plot("When each class wrote", report.dates, Axis("Year"), users)
    return render("report.html", report=report, sections=sections, dates=dates)
