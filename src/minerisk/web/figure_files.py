"""A result's figures and tables for a journal, as one file to download."""

import io
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import Response

from minerisk.web.responses import download
from minerisk.workflow.results.summaries import CompareSummary, TrainSummary


def download_figures(name: str, summary: TrainSummary | CompareSummary, lang: str) -> Response:
    from minerisk.report.figures.folder import write_figures

    content = io.BytesIO()
    with TemporaryDirectory() as folder, ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for path in write_figures(folder, summary, lang):
            archive.write(path, path.name)
    return download(f"{name}-figures.zip", content.getvalue())
