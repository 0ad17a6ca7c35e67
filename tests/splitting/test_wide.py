"""The shortcuts for predictors of many categories change no grouping."""

import numpy as np
import pytest

from chaid_sql import InputError
from chaid_sql.model.settings import Statistic
from chaid_sql.model.variables import Kind
from chaid_sql.splitting.floor import SizeFloor
from chaid_sql.splitting.splitter import Splitter
from chaid_sql.targets.base import Target
from chaid_sql.targets.pairs import distance_of
from tests.splitting.arrays import candidates_of, cells_of, class_target, coded, mean_target

pytestmark = pytest.mark.filterwarnings("error")


def without_shortcuts(monkeypatch, target):
    monkeypatch.setattr(type(target), "shortcut", None)
    monkeypatch.setattr(type(target), "likeness", Target.likeness)


def random_tables(seed, classes):
    """Return a target, a predictor and some tables of it, from sparse to huge and from flat to well separated."""
    random, predictor = np.random.default_rng(seed), coded(70)
    options = {"min_child": [1, 20][seed % 2], "alpha_merge": [0.05, 0.5, 0][seed % 3]}
    target = class_target(classes, **options) if classes else mean_target(**options)
    tables = []
    for rows in random.choice([90, 400, 5000], 6):
        x = random.choice(70, rows, p=random.dirichlet(np.full(70, 2.0)))
        y = random.normal(size=70)[x] * random.choice([0, 0.3, 5]) + random.normal(size=rows)
        y = (y.argsort().argsort() * classes // rows) if classes else y.round(random.choice([0, 6])).clip(min=0)
        tables.append(cells_of(target, predictor, x, y) * random.choice([1, 1, 1, 10**6]))
    return target, predictor, tables


@pytest.mark.parametrize("classes", [2, 3, 12, 40, None])
@pytest.mark.parametrize("seed", range(3))
def test_a_head_start_gives_the_groups_of_plain_merging(monkeypatch, seed, classes):
    target, predictor, tables = random_tables(seed, classes)
    monkeypatch.setattr("chaid_sql.splitting.shortcuts._MANY_PAIRS", 0)
    quick = candidates_of(target, predictor, tables)
    without_shortcuts(monkeypatch, target)
    plain = candidates_of(target, predictor, tables)
    assert [each.children.tolist() for each in quick] == [each.children.tolist() for each in plain]
    assert max(each.candidate.groups for each in plain) > 1


@pytest.mark.parametrize("statistic", list(Statistic))
@pytest.mark.parametrize("size", [4, 9, 25])
def test_two_classes_merge_along_a_line_as_they_would_pair_by_pair_ties_included(monkeypatch, size, statistic):
    random, target = np.random.default_rng(size), class_target(2, min_child=1, statistic=statistic)
    tables = [random.poisson(random.choice([1, 3, 40]), (1, 2, size)).astype(float) for _ in range(150)]
    quick = candidates_of(target, coded(size), tables)
    without_shortcuts(monkeypatch, target)
    plain = candidates_of(target, coded(size), tables)
    assert [each.children.tolist() for each in quick] == [each.children.tolist() for each in plain]


@pytest.mark.parametrize("classes", [2, 12, 40, None])
def test_no_bound_puts_a_pair_further_apart_than_it_is(classes):
    target, _, tables = random_tables(7, classes)
    for table in tables:
        cells = table[:, :, None, table[0].any(axis=0)]
        width = cells.shape[3]
        bounds = target.pair_bounds(cells).bounds(np.zeros(width, int), np.arange(width), width)
        log_p = target.test(cells[:, :, 0, np.indices((width, width)).reshape(2, -1)]).log_p
        assert (bounds.ravel() <= distance_of(log_p)).all()


def test_a_level_of_too_many_pairs_is_refused_with_advice_that_works():
    target = class_target(200, kind=Kind.ORDINAL)
    cells = np.random.default_rng(0).poisson(1, (1, 200, 12, 1000)).astype(float)
    floors = [SizeFloor.of(target, target.totals(cells[:, :, 0].sum(axis=2)))] * 12
    with pytest.raises(InputError, match=r"12,000,000 pairs.*'x' alone has 1,000 categories. Lower max_categories"):
        Splitter(target, [coded(1000)]).evaluate(cells, floors)
    assert len(Splitter(target, [coded(5)]).evaluate(cells[..., :5], floors)) == 12
