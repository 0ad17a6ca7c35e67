"""Rao and Scott's second-order tests, which allow for the variance that weights, clusters and strata bring.

The usual statistic is a quadratic form x'Ax in the cells' weighted totals. If V is their covariance under the design,
x'Ax / tr(AV) is near F, on d = tr(AV)² / tr(AVAV) and d x (draws - strata) degrees of freedom.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from chaid_sql.model.cells import Cells
from chaid_sql.targets.design import Covariance, Design
from chaid_sql.targets.estimates import FEWEST_DRAWS, Estimates, between_groups
from chaid_sql.targets.expected import ratio, reciprocal
from chaid_sql.targets.significance import Outcome
from chaid_sql.targets.tails import Floats, log_chi2_tail, log_f_tail

# R's survey package gives an empty cell no say in the design effects, as a share far above 1 does.
_EMPTY_SHARE = 1e7
# A cell that is worth fewer independent cases than this is sparse.
_FEWEST_IN_CELL = 20
# No level of significance in use is as small as this p.
_BEYOND_DOUBT = 1e-12


def compare_means(estimates: Estimates, design: Design) -> Outcome:
    """Test whether the groups' values differ. For two groups this is the design-based t test."""
    shares = ratio(estimates.bases, estimates.bases.sum(axis=0))
    own, shared, sign = estimates.covariance
    covariance = Covariance((own * shares**2)[None], (shared * shares)[:, None], sign)
    traces = _Contrasts(shares[None], two_way=False).traces(covariance)
    has_df = (shares > 0).sum(axis=0) > 1
    form = between_groups(estimates.values, shares) * has_df
    return _corrected(form, traces, estimates.cases.sum(axis=1), design)


def compare_classes(
    cases: Floats, weights: Floats, squares: Floats, design: Design, statistic: Callable[[Cells], Outcome]
) -> Outcome:
    """Test a two-way table as R's ``svychisq`` does. The sums have the shape ``(slot, class, group, table)``."""
    whole = weights.sum(axis=(0, 1, 2))
    weights, squares = ratio(weights, whole), ratio(squares, whole**2)
    shares, count = weights.sum(axis=0), cases.sum(axis=(0, 1, 2))
    plain = statistic((shares * count)[None])

    by_class, by_group = shares.sum(axis=1, keepdims=True), shares.sum(axis=0)
    is_thin = design.draws(cases.sum(axis=1)) < FEWEST_DRAWS
    # A thin group's classes vary about the table's shares, since its own say nothing of their variance.
    metric = np.where(is_thin, by_class * by_group, shares)
    within_group = ratio(metric, by_group)
    bases = weights.sum(axis=1, keepdims=True)
    totals = (weights - bases * within_group) * np.where(is_thin, 1.0, design.leverage_factors(bases))
    squares = np.where(is_thin, squares.sum(axis=1, keepdims=True) * by_class, squares)
    own, shared, sign = covariance = design.covariance(totals, squares)
    own = own + _shortfall(covariance.variances, metric, within_group, design)
    metric = np.where((metric == 0) & (by_class * by_group > 0), _EMPTY_SHARE, metric)
    if len(metric) < metric.shape[1]:
        metric, own, shared = metric.swapaxes(0, 1), own.swapaxes(0, 1), shared.swapaxes(1, 2)
    traces = _Contrasts(metric, two_way=True).traces(Covariance(own, shared, sign))
    return _corrected(ratio(plain.statistic, count), traces, cases.sum(axis=(1, 2)), design)


def _shortfall(variances: Floats, shares: Floats, within_group: Floats, design: Design) -> Floats:
    """Return the variance to add to each sparse cell, so that its design effect is at least that of its class.

    A cell that by chance misses the few heavy cases is both too small and too sure of itself. Left alone, as R leaves
    it, it makes a rare class significant twice as often as it should be.
    """
    # A cluster's residual is taken about its group's shares, which removes that part of its variance.
    kept = 1 - within_group if design.has_clusters else 1.0
    of_class = ratio(variances.sum(axis=1, keepdims=True), (shares * kept).sum(axis=1, keepdims=True))
    expected = shares.sum(axis=1, keepdims=True) * shares.sum(axis=0)
    is_sparse = np.minimum(shares, expected) < _FEWEST_IN_CELL * of_class
    return np.where(is_sparse, np.maximum(of_class * shares - ratio(variances, kept * np.ones_like(shares)), 0), 0.0)


def _corrected(form: Floats, traces: tuple[Floats, Floats], cases: Floats, design: Design) -> Outcome:
    """Refer each table's quadratic form to F. ``cases`` has the shape ``(slot, table)``."""
    (trace, trace_of_square), design_df = traces, design.df(cases)
    has_variance = (trace > 1e-20 * form) & (trace_of_square > 0)
    statistic = np.where(has_variance, ratio(form, trace), np.inf)
    statistic = np.where((form <= 0) | (design_df < 1) | (statistic < 1e-11), 0.0, statistic)
    df = np.where(has_variance, np.maximum(ratio(trace**2, trace_of_square), 1), 1.0)
    df_within = df * np.maximum(design_df, 0)
    log_p = log_f_tail(statistic, df, df_within)
    if design.units and design.units.hold_several_clusters:
        far = (log_p < np.log(_BEYOND_DOUBT)) & np.isfinite(statistic)
        log_p[far] = _far_log_p(statistic[far], df[far], df_within[far])
    return Outcome(statistic, df, log_p, df_within)


def _far_log_p(statistic: Floats, df: Floats, df_within: Floats) -> Floats:
    """Continue the tail of F as that of chi-square, from the point where a difference is beyond doubt.

    Out there, only the ranking of predictors is at stake. The few df of shared slots would flatten the tail, the more
    so for fewer groups, and a weak predictor of many groups would beat a strong one of two.
    """
    share_within = special.betaincinv(df_within / 2, df / 2, _BEYOND_DOUBT)
    start = df_within * (1 - share_within) / share_within
    log_p: Floats = np.log(_BEYOND_DOUBT) + log_chi2_tail(statistic * df, df) - log_chi2_tail(start, df)
    return log_p


class _Contrasts:
    """The matrix A for shares of shape ``(row, column, table)``, which is never built.

    A x is what is left of x / shares after a weighted fit of row effects and, if ``two_way``, of column effects. Rows
    are removed one by one, so the only system to solve has the size of the columns.
    """

    def __init__(self, shares: Floats, *, two_way: bool) -> None:
        self.inverse = reciprocal(shares)
        rows = shares.sum(axis=1, keepdims=True)
        self.row_inverse = reciprocal(rows)
        self.within_row = shares * self.row_inverse
        self.solved: Floats | None = None
        if two_way:
            # A constant can move from the columns' effects to the rows'. Pinning their sum settles it.
            has_cases = shares.sum(axis=0).T > 0
            pinned = has_cases[:, :, None] * has_cases[:, None, :] + np.eye(shares.shape[1]) * ~has_cases[:, None, :]
            self.solved = np.linalg.inv(self._gram(shares) + pinned)

    def traces(self, covariance: Covariance) -> tuple[Floats, Floats]:
        """Return tr(AV) and tr(AVAV)."""
        own, shared, sign = covariance
        trace, trace_of_square = self._diagonal_traces(own) if own.any() else np.zeros((2, own.shape[2]))
        if not len(shared):
            return trace, trace_of_square
        applied = self._applied(shared)
        trace = trace + sign * np.einsum("srct,srct->t", shared, applied)
        trace_of_square = trace_of_square + 2 * sign * np.einsum("rct,srct,srct->t", own, applied, applied)
        left, right = (each.reshape(len(each), -1, each.shape[3]).transpose(2, 0, 1) for each in (shared, applied))
        product = left @ right.mT if left.shape[1] < left.shape[2] else left.mT @ right
        return trace, trace_of_square + _trace_of_product(product, product)

    def _diagonal_traces(self, own: Floats) -> tuple[Floats, Floats]:
        scaled, by_row = own * self.inverse, own.sum(axis=1, keepdims=True)
        row_scaled = by_row * self.row_inverse
        trace = scaled.sum(axis=(0, 1)) - row_scaled.sum(axis=(0, 1))
        trace_of_square = (scaled * (scaled - 2 * own * self.row_inverse)).sum(axis=(0, 1))
        trace_of_square += (row_scaled**2).sum(axis=(0, 1))
        if self.solved is None:
            return trace, trace_of_square
        fitted = self.solved @ self._gram(own)
        leftover = own - by_row * self.within_row
        crossed = self._gram(own * scaled) - _summed_outer(leftover * self.row_inverse, leftover)
        trace_of_square += _trace_of_product(fitted, fitted) - 2 * _trace_of_product(self.solved, crossed)
        return trace - np.einsum("tcc->t", fitted), trace_of_square

    def _applied(self, vectors: Floats) -> Floats:
        """Multiply each of ``(vector, row, column, table)`` by A."""
        by_row = vectors.sum(axis=2, keepdims=True)
        applied: Floats = vectors * self.inverse - by_row * self.row_inverse
        if self.solved is None:
            return applied
        effects = np.einsum("tcd,sdt->sct", self.solved, (vectors - by_row * self.within_row).sum(axis=1))
        applied -= effects[:, None] - np.einsum("rct,sct->srt", self.within_row, effects)[:, :, None]
        return applied

    def _gram(self, weights: Floats) -> Floats:
        """Return R' diag(weights) R for each table, where R holds the columns' indicators less their row means."""
        mixed = _summed_outer(weights, self.within_row)
        gram = _summed_outer(weights.sum(axis=1, keepdims=True) * self.within_row, self.within_row) - mixed - mixed.mT
        np.einsum("tcc->ct", gram)[...] += weights.sum(axis=0)
        return gram


def _summed_outer(left: Floats, right: Floats) -> Floats:
    outer: Floats = np.einsum("rct,rdt->tcd", left, right)
    return outer


def _trace_of_product(left: Floats, right: Floats) -> Floats:
    trace: Floats = np.einsum("tij,tji->t", left, right)
    return trace
