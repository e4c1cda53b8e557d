"""How a summary or a model shows in a notebook: its verdict and its main table."""

from minerisk.report.templating import environment
from minerisk.workflow.results.summaries import Summary


def notebook_html(summary: Summary, lang: str = "en") -> str:
    """A piece of HTML without scripts, whose style reaches nothing outside it."""
    template = environment(lang).get_template("report/notebook.html")
    return template.render(result=summary, kind=type(summary).__name__)
