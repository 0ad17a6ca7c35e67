"""How often each split's predictor would be chosen again, had the sample been another."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from chaid_sql.analysis.branches import is_by_split
from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.groups import PredictorGroups, kept_groups, with_own_split
from chaid_sql.analysis.wording import branch_text
from chaid_sql.model.errors import InputError
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.splitting.tables import log_alpha
from chaid_sql.targets.registry import target_of
from chaid_sql.targets.tails import Floats

STABILITY_COLUMNS = ("node", "condition", "n", "predictor", "stability", "rival", "rival_share", "rivals", "no_split")

# The predictor that each resample chose at a node, or None where it chose not to split.
Winners = Sequence[str | None]

DRAWS = 1000
# Only the strongest predictors at a node are resampled.
_MOST_RIVALS = 20
# A rival is close if it wins this share of the resamples.
_CLOSE = 0.05


def searched_splits(tree: TreeModel) -> list[Node]:
    """Return the nodes that have a split which another predictor could have won."""
    return [node for node in tree.nodes if node.split and node.n and not is_by_split(tree, node)]


def stability_records(tree: TreeModel, winners: Mapping[int, Winners]) -> list[Record]:
    """Return a record for each split, from the winners of its resamples. Its figures are NaN if it had none."""
    records = []
    for node in searched_splits(tree):
        assert node.split
        record: Record = dict.fromkeys(STABILITY_COLUMNS, np.nan) | {"rival": None, "rivals": []}
        record |= {"node": node.id, "condition": branch_text(tree, node), "n": node.n, "predictor": node.split.column}
        if drawn := winners.get(node.id):
            shares = {column: wins / len(drawn) for column, wins in Counter(drawn).most_common()}
            record |= {"stability": shares.pop(node.split.column, 0.0), "no_split": shares.pop(None, 0.0)}
            rival = next(iter(shares), None)
            record |= {"rival": rival, "rival_share": shares.get(rival, 0.0)}
            record["rivals"] = [column for column, share in shares.items() if share >= _CLOSE]
        records.append(record)
    return records


def winners_from_kept_groups(tree: TreeModel) -> dict[int, Winners]:
    """Resample the groups that the tree kept, each predictor's apart from the others', and rank them again."""
    generator = np.random.default_rng(tree.settings.seed)
    winners: dict[int, Winners] = {}
    for node in searched_splits(tree):
        groups = with_own_split(tree, node, kept_groups(tree, node) or ())
        if rivals := [each for each in groups if each.split][:_MOST_RIVALS]:
            merits = np.array([_resampled_merit(tree, each, generator) for each in rivals])
            least = -log_alpha(tree.settings.alpha_split) if tree.settings.method.is_chaid else 0.0
            best = zip(merits.argmax(axis=0), merits.max(axis=0), strict=True)
            winners[node.id] = [rivals[rival].variable.name if merit >= least else None for rival, merit in best]
    if searched_splits(tree) and not winners:
        raise InputError(
            "This tree keeps no groups to resample, as it was refreshed or saved by an earlier release. "
            "Pass a connection or source=, and its rows are resampled."
        )
    return winners


def _resampled_merit(tree: TreeModel, predictor: PredictorGroups, generator: np.random.Generator) -> Floats:
    """Return what the predictor is ranked by in each resample: minus its adjusted log p, or its gain."""
    target, candidate = target_of(tree), predictor.candidate
    cells = np.stack([target.resample(totals, generator, DRAWS) for totals in predictor.totals], axis=2)
    if candidate.gain is not None:
        decrease = target.impurity_decrease(cells, tree.settings.method)
        return candidate.gain * decrease / (decrease.mean() or 1)
    multiplier = candidate.log_p_adjusted - candidate.log_p if np.isfinite(candidate.log_p) else 0.0
    return np.maximum(-(target.test(cells).log_p + multiplier), 0.0)
