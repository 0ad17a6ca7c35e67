"""The public names."""

from chaid_sql.api.evaluation import Evaluation
from chaid_sql.api.functions import dry_run, grow, load
from chaid_sql.api.session import Session
from chaid_sql.api.tree import Tree

__all__ = ["Evaluation", "Session", "Tree", "dry_run", "grow", "load"]
