"""scikit-learn estimators over ``chaid_sql.grow``. They take text columns and missing values as they are."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from chaid_sql.api import Tree, grow
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.frames import to_arrow
from chaid_sql.model.settings import Settings
from chaid_sql.targets.outputs import NODE, prediction, probabilities

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("chaid_sql.sklearn needs scikit-learn: pip install 'chaid-sql[sklearn]'") from error

__all__ = ["ChaidClassifier", "ChaidRegressor"]


@dataclass(kw_only=True, eq=False, repr=False)
class _ChaidEstimator(BaseEstimator):  # type: ignore[misc]
    """The parameters and the steps that both estimators share. A test holds the parameters to ``grow``'s options."""

    preset: str | None = None
    method: str = Settings.method.value
    statistic: str = Settings.statistic.value
    alpha_merge: float = Settings.alpha_merge
    alpha_split: float = Settings.alpha_split
    alpha_resplit: float | None = None
    bonferroni: bool | str = Settings.bonferroni
    # These four are None by default, so that a preset can set them.
    max_depth: int | None = None
    min_parent: float | None = None
    min_child: float | None = None
    bins: Any = None
    max_children: int | None = None
    min_effect: float = Settings.min_effect
    max_categories: int = Settings.max_categories
    kinds: dict[str, Any] | None = None
    missing: dict[str, Any] | None = None
    labels: dict[str, str] | None = None
    value_labels: dict[str, Any] | None = None
    first: str | None = None
    by: str | None = None
    cluster: str | None = None
    strata: str | None = None
    complexity: float = Settings.complexity
    confidence: float = Settings.confidence
    focus: object = None
    costs: object = None
    weighting: str = "auto"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """``Tree.importance`` in the order of the features; 0 for one that was left out."""
        check_is_fitted(self)
        shares = self.tree_.importance().set_index("predictor")["importance"]
        return shares.reindex(self._feature_names(), fill_value=0.0).to_numpy(dtype=float)

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the id of each row's leaf, as in ``tree_.nodes()``."""
        check_is_fitted(self)
        return self.tree_.predict(self._table(X, reset=False))[NODE].to_numpy(dtype=np.intp)

    def _grow(self, table: pa.Table, y: Any, name: object, kind: str, sample_weight: Any) -> Self:
        options = self.get_params()
        weighting = options.pop("weighting")
        if weighting not in ("auto", "frequency", "weight"):
            raise unknown_name("weighting", weighting, ["auto", "frequency", "weight"])
        check_consistent_length(range(len(table)), y)
        target = _unused(name if isinstance(name, str) else "y", table)
        table = table.append_column(target, pa.array(y))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
            if weights.shape != (len(table),):
                raise InputError(f"sample_weight has shape {weights.shape}, but there are {len(table):,} rows.")
            if weighting == "auto":
                weighting = "weight" if (weights % 1).any() else "frequency"
            options[weighting] = _unused("sample_weight", table)
            table = table.append_column(options[weighting], pa.array(weights))
        options["kinds"] = {target: kind} | Settings(target).updated({"kinds": options["kinds"]}).kinds
        grown = grow(None, table, target, progress=False, **options)
        # A fresh Tree, so that the estimator does not keep the training rows alive.
        self.tree_: Tree = Tree(grown.model, grown.queries)
        return self

    def _table(self, X: Any, *, reset: bool) -> pa.Table:
        """Check features against those of ``fit``, and give them the names that the tree knows."""
        if not hasattr(X, "columns"):
            # NumPy would turn the numbers in a list of mixed rows into text.
            rows = np.array(X, dtype=object) if isinstance(X, list) else X
            X = check_array(rows, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if isinstance(X, np.ndarray):
            X = pd.DataFrame({at: _typed(column) for at, column in enumerate(X.T)})
        return to_arrow(X).rename_columns(self._feature_names())

    def _feature_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)]))


class ChaidClassifier(ClassifierMixin, _ChaidEstimator):  # type: ignore[misc]
    """A CHAID tree for classes. The parameters and their defaults are those of ``chaid_sql.grow``.

    ``weighting`` says what ``sample_weight`` is: a ``"frequency"``, which repeats rows, or a case ``"weight"``.
    ``"auto"`` takes whole numbers as frequencies. After ``fit``, ``tree_`` is the ``chaid_sql.Tree``. The columns of an
    array are called ``x0``, ``x1`` and so on, and a target without a name ``y``.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree on the features ``X`` and the classes ``y``."""
        table, labels = self._table(X, reset=True), _checked_target(y, dtype=None)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        return self._grow(table, labels, getattr(y, "name", None), "nominal", sample_weight)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class of least expected cost, which without ``costs`` is the most probable."""
        leaves, model = self.apply(X), self.tree_.model
        predicted = np.array([model.target.values.index(prediction(model, node)) for node in model.nodes])
        return np.asarray(self.classes_[self._class_match().argmax(axis=1)[predicted[leaves]]])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's share in each row's leaf, in the order of ``classes_``."""
        leaves, model = self.apply(X), self.tree_.model
        by_node: NDArray[np.float64] = np.array([probabilities(model, node) for node in model.nodes])
        return (by_node @ self._class_match())[leaves]

    def _class_match(self) -> NDArray[np.bool_]:
        """Match the tree's classes (rows) to ``classes_``. ``kinds`` can reorder them, and zero weights remove some."""
        return np.array(
            [[value == each for each in self.classes_.tolist()] for value in self.tree_.model.target.values]
        )


class ChaidRegressor(RegressorMixin, _ChaidEstimator):  # type: ignore[misc]
    """A CHAID tree for a continuous target. See ``ChaidClassifier``; some parameters are only for classes."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree on the features ``X`` and the numbers ``y``."""
        table, values = self._table(X, reset=True), _checked_target(y, dtype=float)
        return self._grow(table, values, getattr(y, "name", None), "continuous", sample_weight)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return the mean of each row's leaf."""
        leaves, model = self.apply(X), self.tree_.model
        return np.array([prediction(model, node) for node in model.nodes])[leaves]


def _checked_target(y: Any, dtype: type | None) -> Any:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    return column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)


def _typed(column: NDArray[Any]) -> Any:
    """Find the type of a column of objects. One that mixes types must be numbers."""
    if column.dtype != object:
        return column
    is_mixed = pd.api.types.infer_dtype(column[pd.notna(column)]).startswith("mixed")
    return np.where(pd.isna(column), np.nan, column).astype(float) if is_mixed else column


def _unused(name: str, table: pa.Table) -> str:
    while name.casefold() in map(str.casefold, table.column_names):
        name += "_"
    return name
