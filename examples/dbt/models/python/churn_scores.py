"""Score the customers with the tree of the model before, inside the database."""

from typing import Any

import chaid_sql


def model(dbt: Any, session: Any) -> Any:
    tree = chaid_sql.Tree.from_frame(dbt.ref("churn_tree"))
    customers = dbt.ref("customers")
    return session.sql(tree.to_sql(customers.sql_query()))
