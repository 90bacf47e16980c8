"""Imports point one way, lazy ones too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
PLUMBING = {f"reenact.{name}" for name in ("arrays", "errors", "wording", "files", "progress", "settings", "terminal")}


def part(module):
    """A sub-package or a top-level module of the core; or all of `study` or `demo`."""
    return ".".join(module.split(".")[: 2 if module.startswith("reenact") else 1])


def graph():
    uses = {}
    for path in (path for top in ("reenact", "study", "demo") for path in (ROOT / top).rglob("*.py")):
        own = part(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] in ("reenact", "study", "demo"):
                uses.setdefault(own, set()).update({part(f"{node.module}.{a.name}") for a in node.names} - {own})
    return uses


def test_no_part_imports_one_that_imports_it():
    order = list(TopologicalSorter(graph()).static_order())
    assert order.index("reenact.face") < order.index("reenact.lfc") < order.index("reenact.pipeline")


def test_each_part_keeps_to_its_own_side():
    uses = graph()
    assert not any(used & {"study", "demo"} for name, used in uses.items() if name != "demo")
    assert uses["study"] - PLUMBING == {"reenact.media"}
    assert not any("reenact.media" in uses[f"reenact.{name}"] for name in ("face", "aflc", "lfc"))
