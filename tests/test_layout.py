"""Imports run one way, and each job stays in its place."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parent.parent / "quantize"
# A module imports only from its own row and the rows above.
ROWS = [
    "errors arrays",
    "support options _core display",
    "cluster",  # above the model, so it knows nothing of images
    "model result updates",
    "color",
    "metrics",
    "metadata",
    "read",
    "page",
    "palette",
    "remap",
    "write",
    "pipeline",
    "api",
    "batch",
    "report",
    "cli",
    "__main__ __init__",
]
RANK = {name: rank for rank, row in enumerate(ROWS) for name in row.split()}
TREES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in PACKAGE.rglob("*.py")
}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield whole if whole.removeprefix("quantize.") in {*TREES, "_core"} else node.module


GRAPH = {
    name: {other.removeprefix("quantize.") for other in imported(tree) if other.startswith("quantize.")}
    for name, tree in TREES.items()
}


@pytest.mark.parametrize("module", sorted(TREES))
def test_a_module_imports_only_from_above(module):
    rank = RANK[module.split(".")[0]]
    assert [other for other in GRAPH[module] if RANK[other.split(".")[0]] > rank] == []


def test_there_is_no_cycle():
    assert set(TopologicalSorter(GRAPH).static_order()) >= set(TREES)


def test_libraries_stay_in_their_places():
    for library, places in (
        ("PIL", {"color", "read", "page", "palette", "write", "result"}),
        ("click", {"cli"}),
        ("tqdm", {"cli"}),
    ):
        users = {
            name for name, tree in TREES.items() if any(o.split(".")[0] == library for o in imported(tree))
        }
        assert {name.split(".")[0] for name in users} == places


@pytest.mark.parametrize("module", [name for name in sorted(TREES) if "PIL" in ast.dump(TREES[name])])
def test_no_private_name_of_pillow_is_used(module):
    """A private name may be used only on `self`, in a class that is not made from one of Pillow's."""
    nodes, found = list(ast.walk(TREES[module])), []
    imports = [n for n in nodes if isinstance(n, ast.Import | ast.ImportFrom) and "PIL" in ast.unparse(n)]
    pillows = {(alias.asname or alias.name).split(".")[0] for node in imports for alias in node.names}
    found += [ast.unparse(node) for node in imports if re.search(r"\b(_|core\b)", ast.unparse(node))]
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            found += [node.name for base in node.bases if ast.unparse(base).split(".")[0] in pillows]
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            found += re.findall(r"^(?:_(?!_|replace$|asdict$).*|im|core)$", node.attr)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            found += re.findall(r"^'(?:_.*|im)'$", ast.unparse(node.args[1]))
    assert found == []


def test_nothing_on_the_way_to_a_file_calls_blas():
    """Its sums round differently from one processor to the next."""
    for name, tree in TREES.items():
        if not name.startswith(("display", "report")):
            assert not re.search(
                r"MatMult|attr='(linalg|v?dot|inner|matmul|tensordot|cov|corrcoef|polyfit)'", ast.dump(tree)
            ), name


def test_the_library_never_prints_or_exits():
    for name, tree in TREES.items():
        calls = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
        calls -= {"os._exit"} if name == "support.processes" else set()  # by which a worker ends itself
        assert name.startswith("cli") or not calls & {"print", "exit", "sys.exit", "os._exit"}, name
