import base64
import html
import re
import warnings
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import gtbandit as gtb
from gtbandit.pp import Assignment
from gtbandit.report import render, write


def text(page):
    """What a reader sees, on one line."""
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def caveats(page):
    return text(page[page.index("<aside>") : page.index("</aside>")])


def drawn(page):
    """The text of every picture, each of which must be sound XML."""
    pictures = [ElementTree.fromstring(base64.b64decode(svg)) for svg in re.findall(r'base64,([^"]+)', page)]
    return [node.text for picture in pictures for node in picture.iterfind(".//{*}text")]


@pytest.fixture(scope="module")
def page(plan):
    with warnings.catch_warnings(action="error", category=UserWarning):
        return render(plan, command="gtbandit plan 'a<b>.csv'")


def test_a_plan_has_every_part(page, plan, counts):
    seen = text(page)
    assert seen.index(plan.summary) < seen.index("resolution of your labels") < seen.index("The batch")
    for part in (*plan.table["reason"], "Gain over an even split", "gtbandit plan 'a<b>.csv'", counts.digest()):
        assert part in seen
    assert "Left out: 50 cells, or 5.3% of those read" in seen
    assert "doublet 37" in seen
    assert "200 1,250.50 1 2 <u>one</u>" in seen
    assert page.count("<img") == 4


def test_the_default_backtest_has_the_plans_settings(page, counts):
    alone = gtb.backtest(counts, min_cells=2, rng=0)
    assert str(alone.saving) in text(page)
    assert f"where there were {alone.forecasts['found'].sum()}" in caveats(page)


def test_labels_stay_text_in_the_page_and_its_pictures(page, labels):
    assert all(label in text(page) for label in labels)
    assert set(labels[:2]) <= set(drawn(page))


def test_control_characters_are_spelled_out(tmp_path):
    counts = gtb.Counts([[5, 1], [2, 3]], arms=["\u202egnul", "a\x1bb"])
    write(gtb.estimate(counts, cells=5), tmp_path / "page.html", command="gtbandit estimate caf\udce9.csv")
    seen = text((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert seen.isprintable()
    assert all(shown in seen for shown in (r"\u202egnul", r"a\x1bb", r"caf\udce9.csv"))


def test_the_same_plan_gives_the_same_bytes_whatever_the_matplotlib_settings(page, plan, tmp_path):
    with matplotlib.rc_context({"font.size": 30, "svg.fonttype": "path", "savefig.facecolor": "red"}):
        write(plan, tmp_path / "plan.html", command="gtbandit plan 'a<b>.csv'")
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / "plan.html").read_bytes() == page.encode()


@pytest.mark.parametrize("options", [{"policy": "gt-ts", "rng": np.int64(3)}, {"target": "equal", "rng": 0}])
def test_the_call_on_the_page_makes_the_same_plan(counts, options):
    plan = gtb.plan(counts, cells=300, **options)
    call = html.unescape(re.search("<code>(.*)</code>", render(plan, backtest=False))[1])
    pd.testing.assert_frame_equal(eval(call, {"gtbandit": gtb, "counts": counts}).table, plan.table)


def test_a_backtest_that_went_badly_is_said_beside_the_recommendation(plan, backtest):
    missed = backtest.forecasts.assign(lower=500.0, upper=600.0)
    costly = replace(backtest.saving, cells=-20.0, lower=-30.0, upper=-10.0)
    said = caveats(render(plan, backtest=replace(backtest, forecasts=missed, saving=costly)))
    assert "held only 0% of results" in said
    assert "worse than an even split" in said


def test_an_atlas_too_small_to_backtest_gets_the_reason():
    page = render(gtb.plan(gtb.Counts([[3, 1], [1, 0]]), cells=10))
    assert "No backtest could be run. A backtest needs at least" in text(page)
    assert "has not been checked" in caveats(page)
    assert "No seed was given" in text(page)


def test_the_backtest_does_not_pass_for_one_of_the_users_own_policy(counts):
    def first_arm(counts, *, cells, mode, min_cells, rng):
        return [cells, 0, 0]

    assert 'The replays use bayes-gt. To judge "first_arm"' in text(
        render(gtb.plan(counts, cells=99, policy=first_arm))
    )


def test_the_gain_over_an_even_split_is_read_off_the_curve(plan):
    sizes = np.array([0.0, 5_000, 10_000])
    curve = pd.DataFrame({"budget": sizes, "expected_new": sizes / 250, "even_expected_new": sizes / 400})
    curve = curve.assign(lower=0.0, upper=50.0)
    seen = text(render(replace(plan, expected_new=20.0, even_expected_new=12.5, _trace=lambda: curve), backtest=False))
    assert "+7.5 60% more than" in seen
    assert "an even split would need about 60% more money" in seen


def test_a_plan_that_an_even_split_beats_says_so_at_the_top(plan):
    behind = replace(plan, expected_new=6.0, even_expected_new=8.0)
    page = render(behind, backtest=False)
    assert "an even split is expected to do better" in caveats(page)
    assert "−2 25% fewer" in text(page)


def test_free_channels_on_no_budget_have_a_page(counts, labels):
    arms = pd.DataFrame({"arm": labels, "cost_per_channel": 0, "max_channels": 1})
    assert "of a budget of 0" in text(render(gtb.plan(counts, arms=arms, budget=0, stop_below=0), backtest=False))


def test_a_stop_is_not_shown_as_an_order(counts):
    seen = text(render(gtb.plan(counts, cells=10, stop_below=11), backtest=False))
    assert "Stop: " in seen
    assert "Best batch, not advised" in seen
    assert "What to sequence next" not in seen


def test_a_plan_that_buys_nothing_says_why(counts, labels):
    plan = gtb.plan(counts, arms=pd.DataFrame({"arm": labels, "cost_per_channel": 99}), budget=5)
    seen = text(render(plan, backtest=False))
    assert "Why no arm is bought" in seen
    assert "Total" not in seen


def test_a_target_lists_every_type_that_stays_off_it(counts):
    plan = gtb.plan(counts, cells=100, target=60)
    seen, missed = text(render(plan, backtest=False)), plan.target.table.query("not reached")
    assert len(missed) > 10
    assert all(f"{kind} {row.now:,.0f} {row.expected:,.0f} 60 {row.reason}" in seen for kind, row in missed.iterrows())
    assert f"Gap to the target {plan.target.gap:.1%}" in seen


def test_a_synthetic_atlas_is_called_so_at_the_top():
    atlas = gtb.demo_atlas()
    assert caveats(render(gtb.planning.rarest_detectable(atlas), counts=atlas)).count("synthetic") == 1


NOVEL = pd.DataFrame({"cells": [7], "nearest": ["<b>T</b>"], "markers": [["CD4", "CD8A"]]}, ["novel-1"])
ASSIGNED = Assignment("type", pd.Series({"<b>T</b>": 20, "novel-1": 7, "unassigned": 3}), NOVEL, 99, 5, ())
OTHERS = {
    "900 cells of": lambda counts: counts,
    "in 500 more cells": lambda counts: gtb.estimate(counts, cells=500),
    "after 2 rounds of 20 cells": lambda counts: gtb.simulate(counts, initial=20, cells=20, rounds=2, runs=1, rng=0),
    "Every forecast": lambda counts: gtb.backtest(counts, hold_out="cells", folds=3, runs=2, min_cells=2, rng=0),
    "624 cells": lambda counts: gtb.power(types=10, frequency=0.02, min_cells=5),
    "With a probability of 95%": gtb.planning.rarest_detectable,
    "novel-1 7 <b>T</b> CD4, CD8A": lambda counts: ASSIGNED,
}


@pytest.mark.parametrize("phrase", OTHERS)
def test_every_other_result_has_a_page(phrase, counts):
    page = render(OTHERS[phrase](counts), counts=counts, command="gtbandit ...")
    assert phrase in text(page)
    assert counts.digest() in page
    assert not re.search(r"\b(nan|inf|None)\b", text(page))
    assert not re.search("<b>(lung|T)<|<i>", page)
    assert bool(drawn(page)) == ("<img" in page)


def test_bad_arguments_are_refused(plan, counts, backtest):
    with pytest.raises(gtb.InputError, match="not of a str"):
        render("plan.json")
    with pytest.raises(gtb.InputError, match="This table has no report"):
        render(plan.table)
    with pytest.raises(gtb.InputError, match="other counts"):
        render(plan, counts=gtb.Counts([[1, 2]]))
    with pytest.raises(gtb.InputError, match="backtest must be"):
        render(plan, backtest="yes")
    with pytest.raises(gtb.InputError, match="Only the report of a plan"):
        render(counts, backtest=backtest)


def test_a_failure_or_an_input_of_the_same_name_leaves_the_file_alone(plan, tmp_path):
    path = tmp_path / "old.html"
    path.write_text("old")
    with pytest.raises(gtb.InputError, match="overwrite the input"):
        write(plan, path, inputs=[path])
    with pytest.raises(gtb.InputError, match="not of a int"):
        write(3, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
