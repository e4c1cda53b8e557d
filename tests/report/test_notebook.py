import re
from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOK = Path(__file__).parents[2] / "examples" / "papers.ipynb"


def test_a_summary_shows_itself_without_reaching_outside(trained, compared, inspected):
    table = inspected(["<script>a</script>", "$x_1$"])._repr_html_()
    assert "&lt;script&gt;" in table and "mathjax_ignore" in table
    model, methods = trained()._repr_html_(), compared()._repr_html_()
    assert "clearly better than guessing" in model and "pca-bp" in methods
    for html in (table, model, methods):
        assert "<script" not in html and "Simulated data" in html
        rules = re.findall(r"(?m)^(.*) \{", html.partition("</style>")[0])
        selectors = [each.strip() for rule in rules for each in rule.split(",")]
        assert selectors and all(each.startswith(".minerisk-summary") for each in selectors)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Proactor event loop")  # Jupyter's note on Windows.
def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    nbclient.execute(notebook, cwd=str(tmp_path))
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", [])]
    shown = [each.get("data", {}) for each in outputs]
    assert sum("image/png" in each for each in shown) == 7
    assert sum("minerisk-summary" in each.get("text/html", "") for each in shown) == 3
    assert (tmp_path / "fitness.pdf").exists()
