import numpy as np
import pytest

from gtbandit.counts import Counts
from gtbandit.estimators.bayes_gt import context, reference


def test_owed_types_are_those_lost_by_removing_the_arm():
    table = np.random.default_rng(0).poisson(1.0, (4, 200))
    counts = Counts(table)
    lost = [(table.sum(0) >= 3).sum() - (table.sum(0) - row >= 3).sum() for row in table]
    assert context.Sampled(counts.entries, counts.totals, counts.cells, 3, False).owed().tolist() == lost
    per_arm = context.Sampled(counts.entries, counts.totals, counts.cells, 3, True)
    assert per_arm.owed().tolist() == (table >= 3).sum(1).tolist()


def test_variance_is_that_of_conditioning_on_the_other_arms():
    places, precision = np.array([0, 1, 1.5, 4, 9]), np.array([2, 0, 5, 1, 0.0])
    kernel = 0.9 * np.exp(-np.abs(places[:, None] - places)) + 0.1 * np.eye(5)
    variance, _ = context._posterior(kernel - np.eye(5), precision)
    for arm in range(5):
        others = np.where(np.arange(5) == arm, 0, precision)
        assert variance[arm] == pytest.approx(np.linalg.inv(np.linalg.inv(kernel) + np.diag(others))[arm, arm])


def test_the_correlation_is_that_of_the_posterior_with_or_without_features():
    precision, kernel = np.array([2, 0, 5, 1, 0.0]), 0.6 + 0.4 * np.eye(5)
    covariance = np.linalg.inv(np.linalg.inv(kernel) + np.diag(precision))
    expected = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    general = context._posterior(np.full((5, 5), 0.6), precision)
    plain = context._plain_variance(0.6, precision), context._correlation(context._plain_covariance(0.6, precision))
    assert general[1] == pytest.approx(expected)
    assert plain[1] == pytest.approx(expected)
    assert plain[0] == pytest.approx(general[0])


@pytest.mark.parametrize("min_cells", [1, 10])
def test_the_chance_of_staying_hidden_matches_simulation(min_cells):
    rng, means = np.random.default_rng(0), min_cells * np.array([0, 0.1, 1, 4])
    cells = rng.poisson(means * rng.gamma(reference.SHAPE, 1 / reference.SHAPE, (40_000, 1)))
    assert reference._hidden(min_cells)(means) == pytest.approx((cells < min_cells).mean(0), abs=0.01)
