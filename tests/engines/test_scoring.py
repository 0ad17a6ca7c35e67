"""score() writes a table, and never loses the one that was there."""

import pytest

import chaid_sql
from chaid_sql.backends.base import Engine
from tests.engines.backends import REAL
from tests.engines.checks import loaded, on
from tests.support import from_counts, leaf_sizes

FRAME = from_counts({"Macy's": (90, 10), "50%": (10, 90), None: (50, 50)})


@pytest.fixture(scope="module")
def tree():
    return chaid_sql.grow(None, FRAME, "y")


def sizes(db, name):
    return dict(db.run(f"SELECT chaid_node, COUNT(*) FROM {name} GROUP BY chaid_node"))


@on(*REAL, "redshift", "snowflake", "bigquery")
def test_a_table_is_replaced_only_on_request(db, tree):
    loaded(db, "shoppers", FRAME)
    where = f"{db.quoted('y')} = 1"
    assert tree.score(db.conn, "shoppers", "scored", replace=True, dialect=db.told) == 300
    with pytest.raises(chaid_sql.ChaidError, match=r"(?i)exists"):
        tree.score(db.conn, "shoppers", "scored", where=where, dialect=db.told)
    assert sizes(db, "scored") == leaf_sizes(tree)
    # From the very table that it replaces.
    own_rows = f"SELECT {db.quoted('x')}, {db.quoted('y')} FROM scored"
    assert tree.score(db.conn, own_rows, "scored", where=where, replace=True, dialect=db.told) == 150
    assert sorted(sizes(db, "scored").values()) == [10, 50, 90]


@on(*REAL)
@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
def test_a_failure_at_any_statement_leaves_the_old_table_or_the_new(db, tree, failure, monkeypatch):
    loaded(db, "shoppers", FRAME)
    tree.score(db.conn, "shoppers", "kept", replace=True)
    logged, changes = Engine._logged, ("CREATE", "ALTER", "DROP", "RENAME")

    def failing(self, sql, action):
        def fail(sql):
            # A refused statement has done nothing, and an interrupted one may have done its work.
            if failure is KeyboardInterrupt:
                action(sql)
            raise failure("no space left")

        is_due = sql.startswith(changes) and next(countdown, None) == 0
        return logged(self, sql, fail if is_due else action)

    monkeypatch.setattr(Engine, "_logged", failing)
    for step in range(8):
        countdown = iter(range(step, -1, -1))
        try:
            tree.score(db.conn, "shoppers", "kept", where="y = 1", replace=True)
            break
        except (chaid_sql.DatabaseError, KeyboardInterrupt):
            assert db.run("SELECT COUNT(*) FROM kept")[0][0] in (300, 150)
            assert not [name for name in db.tables() if name.startswith("chaid_")]
    assert step > 0
    assert db.run("SELECT COUNT(*) FROM kept") == [(150,)]


@on("sqlite", "mariadb")
def test_a_view_of_the_old_table_shows_the_new(db, tree):
    loaded(db, "shoppers", FRAME)
    tree.score(db.conn, "shoppers", "viewed", replace=True)
    db.run("CREATE VIEW IF NOT EXISTS viewing AS SELECT * FROM viewed")
    tree.score(db.conn, "shoppers", "viewed", where="y = 1", replace=True)
    assert db.run("SELECT COUNT(*) FROM viewing") == [(150,)]


@on("athena")
def test_athena_makes_a_table_but_cannot_replace_one(db, tree):
    loaded(db, "shoppers", FRAME)
    db.run("DROP TABLE IF EXISTS once")
    assert tree.score(db.conn, "shoppers", "once", dialect="athena") == 300
    with pytest.raises(chaid_sql.InputError, match="Drop it"):
        tree.score(db.conn, "shoppers", "once", replace=True, dialect="athena")
    assert sizes(db, "once") == leaf_sizes(tree)
