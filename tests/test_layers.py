import ast
from pathlib import Path

import minerisk

LAYERS = [
    *("__main__", "__init__", "locale", "cli", "web", "api", "monitoring", "report", "register"),
    *("workflow", "forecasting", "audit"),
    *("tables", "evaluation", "grading", "models", "splitting", "search", "solvers", "utils"),
    "messages",
]


def test_imports_point_down():
    root = Path(minerisk.__file__).parent
    for path in root.rglob("*.py"):
        own = LAYERS.index(path.relative_to(root).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("minerisk"):
                for name in node.names:
                    layer = f"{node.module}.{name.name}".split(".")[1]
                    assert LAYERS.index(layer) >= own, f"{path} imports {layer}"


def test_every_public_name_resolves():
    assert [getattr(minerisk, name).__name__ for name in minerisk.__all__] == minerisk.__all__
