"""Each command gives what its Python function gives."""

import inspect
import io
import shlex
import sys
from pathlib import Path

import anndata
import pandas as pd
import pytest

import gtbandit as gtb
from gtbandit.cli.arguments import parse
from gtbandit.cli.flags import COMMANDS

REPLAY = "simulate data/counts.csv --initial 30 --cells 50 --rounds 2 --runs 2"


@pytest.fixture
def counts():
    return gtb.tally("data/counts.csv")


def column(document, name):
    return [row[name] for row in document["table"]]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_python_option_is_on_the_command_line(name):
    function = gtb.pp.assign_types if name == "assign" else getattr(gtb, name)
    parameters = inspect.signature(function).parameters.values()
    options = {parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY}
    offered = {key.removeprefix("no_") for key in COMMANDS[name].flags}
    assert options - offered <= {"progress", "gates"}


def test_the_help_names_every_method_and_policy(run):
    assert all(method in run("estimate --help").out.replace("\n" + " " * 24, "") for method in gtb.forecasting.METHODS)
    text = COMMANDS["plan"].flags["policy"].keywords["help"]
    assert all(policy in text for policy in gtb.policies.POLICIES)


def test_the_manual_lists_every_option():
    manual = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    flags = {flag.typed for command in COMMANDS.values() for flag in command.flags.values()}
    assert {flag for flag in flags if f"{flag}`" not in manual and f"{flag} " not in manual} == set()


def test_version(run):
    assert run("--version") == (0, f"gtbandit {gtb.__version__}\n", "")


def test_the_answer_comes_first_and_notices_go_to_stderr(run):
    status, out, err = run("plan --demo --cells 20,000")
    assert status == 0
    assert out.splitlines()[0] == gtb.plan(gtb.demo_atlas(), cells=20_000, rng=0).summary
    assert "expected_new" in out
    assert "--min-cells" in out
    assert "synthetic" in err
    assert "synthetic" not in out


def test_stop_is_an_answer_and_shows_in_every_format(run, document):
    line = "plan data/counts.csv --cells 100 --stop-below 1000"
    assert run(line).out.startswith("Stop")
    assert {row["stop"] for row in run(f"{line} --format tsv").rows()} == {"True"}
    assert document(line)["result"]["stop"] is True


def test_estimate(document, counts):
    found = document("estimate data/counts.csv --cells 1e4 --scope arm --donor same --min-cells 5 --level 0.5")
    table = gtb.estimate(counts, cells=10_000, scope="arm", donor="same", min_cells=5, level=0.5)
    assert column(found, "arm") == list(table.index)
    for name in ("expected_new", "lower", "upper"):
        assert column(found, name) == pytest.approx(list(table[name]))


def test_corbets_butterflies_give_75(run):
    (row,) = run("estimate data/corbet_butterflies.csv --cells 3306 --method good-toulmin --format tsv").rows()
    assert float(row["expected_new"]) == pytest.approx(75)


def test_a_method_that_sees_nothing_says_so_in_its_answer(run):
    answer, _, rest = run("estimate --demo --cells 100000 --method good-toulmin").out.partition("\n")
    assert "no sound forecast" in answer
    assert "Expect" not in answer
    assert "cannot see anything" in rest


def test_a_plan_in_money_with_its_run_sheet(document, counts):
    found = document(
        "plan data/counts.csv --arms data/arms.csv --budget 25000 --seed 3 --curve curve.csv"
        " --run-sheet sheet.tsv --run-order order.tsv --channels-per-chip 4"
    )
    plan = gtb.plan(counts, arms="data/arms.csv", budget=25_000, rng=3)
    assert column(found, "channels") == list(plan.table["channels"])
    for total, part in (("spent", "cost"), ("cells", "cells"), ("expected_new", "expected_new")):
        assert found["result"][total] == pytest.approx(sum(column(found, part)))
    sheet = gtb.planning.run_sheet(plan, channels_per_chip=4, rng=3)
    assert pd.read_table("sheet.tsv").to_dict("list") == sheet.reset_index().to_dict("list")
    assert list(pd.read_table("order.tsv")["bias"]) == pytest.approx(list(gtb.planning.run_order(sheet)["bias"]))
    assert list(pd.read_csv("curve.csv")["expected_new"]) == pytest.approx(list(plan.curve["expected_new"]))


def test_a_plan_that_buys_nothing_has_an_empty_run_sheet(run):
    Path("arms.csv").write_text("arm,cost_per_channel\nlung,10\ngut,10\n")
    for budget in (1, 40):
        line = f"plan data/counts.csv --arms arms.csv --budget {budget} --run-sheet s{budget} --run-order o{budget}"
        assert run(line).status == 0
    for name in "so":
        assert Path(f"{name}1").read_text().splitlines() == Path(f"{name}40").read_text().splitlines()[:1]


@pytest.mark.parametrize(("typed", "target"), [("equal", "equal"), ("200", 200), ("mix.csv", {"B cell": 0.3})])
def test_targets(run, document, counts, typed, target):
    Path("mix.csv").write_text("cell_type,share\nB cell,0.3\n")
    line, plan = f"plan data/counts.csv --cells 9000 --target {typed}", gtb.plan(counts, cells=9000, target=target)
    assert document(line)["result"]["target"]["gap"] == pytest.approx(plan.target.gap)
    assert "wanted" in run(line).out


def test_the_reference_and_the_features_reach_the_model(document):
    cells = pd.read_csv("data/counts.csv")
    cells.query("tissue != 'gut'").rename(columns={"tissue": "site"}).to_csv("own.csv", index=False)
    Path("arms.csv").write_text("arm\ngut\n")
    features = pd.DataFrame({"arm": ["blood", "kidney", "liver", "lung", "gut"], "age": [1, 2, 3, 4, 4.5]})
    features.to_csv("features.csv", index=False)
    found = document(
        "plan own.csv --arm site --cells 9000 --arms arms.csv --reference data/counts.csv --features features.csv"
    )
    context = {"reference": gtb.tally("data/counts.csv"), "features": features.set_index("arm")}
    plan = gtb.plan(gtb.tally("own.csv", arm="site"), cells=9000, arms="arms.csv", rng=0, **context)
    assert column(found, "expected_new") == pytest.approx(list(plan.table["expected_new"]))
    assert any(notice["message"].startswith("In the reference") for notice in found["notices"])


@pytest.mark.parametrize("initial", ["30", "30 30 30 30 30", "lung=30 gut=30 blood=30 liver=30 kidney=30"])
def test_simulate(document, counts, initial):
    found = document(
        f"simulate data/counts.csv --initial {initial} --cells 50 --rounds 2 --runs 1 --seed 4"
        " --policies gt-ts,even random --mode incidence --allocations bought.tsv"
    )
    policies = ["gt-ts", "even", "random"]
    replay = gtb.simulate(counts, initial=30, cells=50, rounds=2, runs=1, policies=policies, mode="incidence", rng=4)
    assert column(found, "discovered") == list(replay.to_frame()["discovered"])
    assert pd.read_table("bought.tsv").to_dict("list") == replay.allocations().to_dict("list")
    assert {row["regret"] for row in found["result"]["policies"]} == {None}


@pytest.mark.parametrize("hold_out", ["samples", "cells"])
def test_backtest(document, counts, hold_out):
    found = document(f"backtest data/counts.csv --folds 4 --runs 2 --hold-out {hold_out}")
    tested = gtb.backtest(counts, folds=4, runs=2, hold_out=hold_out, rng=0)
    assert column(found, "found") == list(tested.forecasts["found"])
    assert found["result"]["saving"]["cells"] == pytest.approx(tested.saving.cells)


def test_power(document, counts):
    assert document("power --types 10 --frequency 0.02 --min-cells 5")["result"]["cells"] == 624
    found = document("power data/counts.csv --types 'B cell' 'NK cell' --in-arm blood --samples 3 --each-sample")
    power = gtb.power(counts, types=["B cell", "NK cell"], arm="blood", samples=3, each_sample=True)
    assert found["result"]["cells"] == power.cells
    rarest = gtb.planning.rarest_detectable(counts, probability=0.8)["frequency"]
    assert column(document("power data/counts.csv --rarest --probability 0.8"), "frequency") == pytest.approx(
        list(rarest)
    )


def test_a_number_without_a_frequency_names_a_cluster(document):
    Path("clusters.csv").write_text("arm,cell_type,count\nlung,1,75\nlung,2,25\n")
    assert column(document("power clusters.csv --types 2"), "frequency") == [0.25]


def test_assign_writes_a_new_file_and_the_next_reference(run, document, batches):
    before = (batches / "batches/batch1.h5ad").read_bytes()
    line = "assign lab/batches/batch1.h5ad --reference lab/reference.h5ad --key-added label"
    found = document(f"{line} -o out.h5ad --grown-reference next.h5ad")
    assert (batches / "batches/batch1.h5ad").read_bytes() == before
    batch, written = anndata.read_h5ad(batches / "batches/batch1.h5ad"), anndata.read_h5ad("out.h5ad")
    gtb.pp.assign_types(batch, anndata.read_h5ad(batches / "reference.h5ad"), key_added="label")
    assert written.obs.to_dict("list") == batch.obs.to_dict("list")
    assert (written.X != batch.X).nnz == 0
    assert sum(found["result"][kind] for kind in ("known", "novel", "unassigned")) == batch.n_obs
    assert list(anndata.read_h5ad("next.h5ad").obs["cell_type"][-batch.n_obs :]) == list(batch.obs["label"])
    assert document("tally out.h5ad --cell-type label")["counts"]["cells"]["read"] == batch.n_obs

    rows = run(f"{line} -o again.h5ad --format tsv --report out.html").rows()
    assert [row["markers"] for row in rows] == [", ".join(genes) for genes in column(found, "markers")]
    assert Path("again.h5ad").read_bytes() == Path("out.h5ad").read_bytes()


def test_assign_finds_the_one_type_that_the_demos_reference_lacks(document):
    found = document("assign --demo -o out.h5ad")
    obs = anndata.read_h5ad("out.h5ad").obs
    assert set(obs["true_type"][obs["assigned_type"].str.startswith("novel-")]) == {"tuft cell"}
    assert "synthetic" in [notice["code"] for notice in found["notices"]]


def test_assign_without_a_reference_clusters_the_batch(run, batches):
    assert "0 are of known types" in run("assign lab/batches/batch1.h5ad -o out.h5ad").out


def test_several_files_and_standard_input(document, counts, monkeypatch):
    for tissue, cells in pd.read_csv("data/counts.csv").groupby("tissue"):
        cells.drop(columns="tissue").to_csv(f"{tissue}.csv", index=False)
    several = document("tally blood.csv gut.csv --sample donor kidney.csv liver.csv lung.csv")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("data/cells.csv").read_bytes())))
    assert several["counts"]["digest"] == document("tally -")["counts"]["digest"] == counts.digest()


def test_columns_can_be_combined_switched_off_or_wide(document):
    assert document("tally data/cells.csv --arm tissue --arm donor --no-sample")["counts"]["arms"] == 15
    pooled = document("tally data/counts.csv --no-arm --no-sample --no-count")["counts"]
    assert (pooled["arms"], pooled["samples"], pooled["cells"]["read"]) == (1, None, 305)
    Path("wide.csv").write_text("label,lung,gut\nT,3,1\nB,,2\n")
    assert column(document("tally wide.csv --arm-columns lung gut"), "count") == [2, 1, 3]


def test_the_recorded_command_gives_the_same_answer(run):
    line = f"{REPLAY} --policies even random --arm tissue --no-sample --keep=-x --unassigned 'no idea'"
    recorded = parse(shlex.split(f"{line} --jobs 2 -o a.tsv --report a.html")).line()
    assert "--seed 0" in recorded
    assert "a.html" not in recorded
    assert run(f"{recorded.removeprefix('gtbandit ')} --format json") == run(f"{line} --format json")


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("Lung_facs_annotation.csv", "--arm mouse.id --cell-type cell_ontology_class", (1676, 6, 11)),
        (
            "siletti_cluster_annotation.xlsx",
            "--cell-type 'Cluster name' --arm-columns H18.30.001 H18.30.002 H19.30.001 H19.30.002",
            (3_369_219, 4, 461),
        ),
        ("pbmc68k_reduced_anndata_v0.5.h5ad", "--arm phase --cell-type bulk_labels", (700, 3, 10)),
        ("10x_pbmc68k_reduced.zarr.zip", "--arm phase --cell-type bulk_labels", (700, 3, 10)),
        ("wu2020_200_v0_6.h5ad", "--arm source --cell-type cluster_orig", (200, 3, 16)),
        ("wu2020_200.h5mu", "--arm gex:source --cell-type gex:cluster_orig", (150, 3, 16)),
    ],
)
def test_published_files(document, shared, name, columns, expected):
    found = document(f"plan {shlex.quote(str(shared / 'files' / name))} {columns} --cells 1000")["counts"]
    assert (found["cells"]["counted"], found["arms"], found["types"]) == expected


@pytest.mark.parametrize(("typed", "cells"), [("50,40,30,20,10", [50, 40, 30, 20, 10]), ("1,000", [1000] * 5)])
def test_commas_in_initial_part_arms_or_thousands(run, load, typed, cells):
    outcome = run(f"simulate data/counts.csv --initial {typed} --cells 5 --runs 1 --policies even --format json")
    assert list(load(outcome.out)["settings"]["initial"].values()) == cells
