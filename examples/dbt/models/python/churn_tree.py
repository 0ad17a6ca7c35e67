"""Grow a tree at every build, and keep it as a table."""

from typing import Any

import chaid_sql


def model(dbt: Any, session: Any) -> Any:
    tree = chaid_sql.grow(session, dbt.ref("customers"), target="churned", exclude=["customer_id"], max_depth=2)
    return tree.to_frame()
