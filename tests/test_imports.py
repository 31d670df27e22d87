"""Data flows one way through the package, and starting it costs nothing."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import gtbandit

ROOT = Path(gtbandit.__file__).parent
# A part may import only itself and the parts before it.
LAYERS = [
    *("phrases", "errors", "options", "parallel", "arrays", "counts", "io", "estimators", "forecasting", "bandits"),
    *("policies", "planning", "simulation", "pp", "pl", "report", "cli", "__main__"),
]
LARGE = {"anndata", "dask", "distributed", "matplotlib", "numba", "scanpy", "sklearn", "scipy.stats", "zarr"}


def imported(source, package):
    """The dotted names that a module imports anywhere, even inside a function."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def wrong_way(part, names):
    """The names that `part` may not import. A name such as `gtbandit.plan` counts as the part that defines it."""
    inner = {name: name.split(".")[1] for name in names if name.startswith("gtbandit.")}
    allowed = [*LAYERS[: LAYERS.index(part) + 1], "__version__"]
    return [name for name, home in inner.items() if gtbandit._HOMES.get(home, home) not in allowed]


@pytest.fixture(scope="module")
def imports():
    """By part of the package, what its modules import."""
    found = {}
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        names = imported(path.read_text(encoding="utf-8"), ".".join(["gtbandit", *parts[:-1]]))
        found.setdefault(parts[0], set()).update(names)
    del found["__init__"]
    return found


def loaded(code):
    """The modules that `code` adds to a fresh interpreter."""
    script = (
        "import atexit, sys; before = set(sys.modules)\n"
        "atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))\n"
    )
    done = subprocess.run([sys.executable, "-c", script + code], capture_output=True, text=True, check=True)
    modules = set(done.stderr.splitlines()[-1].split())
    assert "gtbandit" in modules
    return modules


def command(*arguments):
    return f"sys.argv[1:] = {list(arguments)}; from gtbandit.cli import main; sys.exit(main())"


def test_every_part_has_a_layer(imports):
    assert set(imports) == set(LAYERS)


@pytest.mark.parametrize("part", LAYERS)
def test_a_part_imports_only_from_the_layers_before_it(imports, part):
    assert wrong_way(part, imports[part]) == []


@pytest.mark.parametrize(
    "source", ["import gtbandit.cli", "from gtbandit import plan", "def f():\n from ..pl import x", "from .. import pp"]
)
def test_an_import_the_wrong_way_is_seen_however_it_is_written(source):
    assert len(wrong_way("io", imported(source, "gtbandit.io"))) == 1


def test_type_checkers_see_every_public_name_where_it_lives():
    declared = set(imported((ROOT / "__init__.py").read_text(encoding="utf-8"), "gtbandit"))
    homes = {f"gtbandit.{home}.{name}" for name, home in gtbandit._HOMES.items()}
    assert declared >= homes | {f"gtbandit.{name}" for name in gtbandit._SUBPACKAGES}


def test_only_pp_imports_scanpy(imports):
    assert {part for part, names in imports.items() if any(name.startswith("scanpy") for name in names)} <= {"pp"}


def test_the_bandits_know_nothing_of_cells(imports):
    parts = {name.split(".")[1] for name in imports["bandits"] if name.startswith("gtbandit.")}
    assert parts <= {"arrays", "bandits", "errors", "options", "parallel", "phrases"}


@pytest.mark.parametrize(
    "code", ["import gtbandit", command("--help"), command("--version"), command("plan", "--help")]
)
def test_starting_loads_only_the_standard_library(code):
    assert {name.split(".")[0] for name in loaded(code)} - sys.stdlib_module_names == {"gtbandit"}


def test_a_plan_from_a_table_loads_no_large_library():
    table = Path(__file__).parents[1] / "data" / "counts.csv"
    assert loaded(command("plan", str(table), "--cells", "1000")) & LARGE == set()


def test_a_report_needs_neither_pyplot_nor_scanpy():
    code = "import gtbandit as g; g.report.render(g.plan(g.demo_atlas(), cells=1000), backtest=False)"
    assert loaded(code) & (LARGE | {"matplotlib.pyplot"}) == {"matplotlib"}
