"""A real `dbt build` of the example, with more trees written into it, on DuckDB and on PostgreSQL."""

import math
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import yaml

import chaid_sql
from tests.dbt.projects import copy_of_example, need_dbt, run_dbt
from tests.support import AWKWARD_VALUES, ROOT, awkward, customers, leaf_sizes

need_dbt()

JINJA = ["{% endraw %}", "{# note", "{{{ 1 }}}", "{\r", "a\r\nb", "a\nb", "{{ env_var('HOME') }}", "-%}"]
COLUMN = '{{ "größe" }}'


def tables():
    """Return each table in training, and after a shift."""
    people = customers(2000).assign(w=lambda frame: 1 + frame.noise)
    people["joined"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(people.visits * 400, "D")).dt.date
    people["arm"] = np.where(np.arange(2000) % 2, "offer", "control")
    people["bought"] = (people.noise < np.where((people.arm == "offer") & (people.plan == "pro"), 0.8, 0.2)).astype(int)
    people["years"] = 1 + np.arange(2000) % 3
    moved = people.assign(region=people.region.replace("south", "space"), visits=None, plan="pro", age=70.0)
    moved.loc[0, "visits"] = 1
    texts = awkward(COLUMN, AWKWARD_VALUES + JINJA).iloc[::8].rename(columns={"y": "{% y"})
    texts["{% y"] = texts["{% y"].map({0: "=1+1", 1: "{{yes}}"})
    counts = pd.read_csv(ROOT / "examples" / "titanic.csv")
    single = counts.loc[counts.index.repeat(counts.people)].drop(columns="people")
    return {
        "texts": (texts, texts.replace({"{% endraw %}": "{% raw %}"})),
        "people": (people, moved),
        "counts": (counts, counts.assign(people=100)),
        "single": (single, single.iloc[:0]),
    }


def trees(data):
    """Return, by model name, a tree and the table that it scores."""
    people = data["people"][0]
    titanic = chaid_sql.grow(None, data["counts"][0], "survived", frequency="people")
    spend = chaid_sql.grow(None, people, "spend", predictors=["region", "visits", "age"], weight="w", max_depth=2)
    words = {"labels": {"plan": "Price plan"}, "value_labels": {"plan": {"pro": "Professional"}}}
    questions = {
        "by_arm": ("bought", {"compare": "arm", "baseline": "control"}),
        "by_ratio": ("spend", {"per": "years"}),
        "by_market": ("churned", {"by": "arm"}),
        "by_code": ("bought", {"missing": {"plan": ["basic"]}, "first": "plan", **words}),
    }
    return {
        **{
            name: (chaid_sql.grow(None, people, target, predictors=["plan", "age"], max_depth=1, **options), "people")
            for name, (target, options) in questions.items()
        },
        "by_text": (chaid_sql.grow(None, data["texts"][0], "{% y", alpha_merge=1, min_child=1), "texts"),
        "by_spend": (spend.rename(1, "=top {{tier}}"), "people"),
        "by_date": (chaid_sql.grow(None, people, "grade", predictors=["joined"]), "people"),
        "no_split": (chaid_sql.grow(None, people, "churned", max_depth=0), "people"),
        "by_count": (titanic, "counts"),
        "by_row": (titanic, "single"),
    }


@dataclass
class Warehouse:
    project: Path
    server: dict | None

    @contextmanager
    def cursor(self):
        if self.server is None:
            with duckdb.connect(self.project / "shop.duckdb") as conn:
                yield conn
        else:
            import psycopg2

            with closing(psycopg2.connect(**self.server, options="-c search_path=shop")) as conn, conn:
                yield conn.cursor()

    def rows(self, sql):
        with self.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()

    def load(self, name, frame, like):
        columns = duckdb.from_df(like.reset_index(drop=True))
        types = [str(each).replace("DOUBLE", "FLOAT8") for each in columns.types]
        names = ['"' + each.replace('"', '""') + '"' for each in frame.columns]
        with self.cursor() as cursor:
            cursor.execute(f"CREATE SCHEMA IF NOT EXISTS raw; DROP TABLE IF EXISTS raw.{name}")
            cursor.execute(f"CREATE TABLE raw.{name} ({', '.join(map(' '.join, zip(names, types, strict=True)))})")
            if self.server is None:
                cursor.from_df(frame.reset_index(drop=True)).insert_into(f"raw.{name}")
            else:
                values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
                cursor.executemany(f"INSERT INTO raw.{name} VALUES ({', '.join(['%s'] * len(names))})", values)


@dataclass
class Build:
    warehouse: Warehouse
    data: dict
    trees: dict
    training: dict
    shifted: dict

    def failures(self, test):
        assert self.shifted[test]["status"] == "warn"
        return self.warehouse.rows(self.shifted[test]["compiled_code"])


@pytest.fixture(scope="module", params=["dev", "postgres"])
def build(request, tmp_path_factory):
    """Build on the training data; then shift the data, and build again under the schema `*_shifted`."""
    project, target = copy_of_example(tmp_path_factory.mktemp(request.param)), request.param
    warehouse = Warehouse(project, request.getfixturevalue("postgres") if target == "postgres" else None)
    data = tables()
    sources = {"sources": [{"name": "raw", "tables": [{"name": name} for name in data]}]}
    (project / "models" / "sources.yml").write_text(yaml.safe_dump(sources))
    grown = trees(data)
    for name, (tree, table) in grown.items():
        tree.to_dbt(project, name, source=f"raw.{table}", dbt_target=target)
    (project / "models" / "by_macro.sql").write_text(
        "SELECT {{ by_text_case() }} AS chaid_node FROM {{ source('raw', 'texts') }}"
    )
    grown["customer_segments"] = chaid_sql.load(project / "tree.json"), None
    if target == "postgres":
        grown["customer_segments"][0].to_dbt(project, "customer_segments", ref="customers", dbt_target=target)

    for name, (training, _) in data.items():
        warehouse.load(name, training, training)
    first = run_dbt(project, "build", "--target", target)
    for name, (training, shifted) in data.items():
        warehouse.load(name, shifted, training)
    with (project / "dbt_project.yml").open("a") as settings:
        settings.write("    +schema: shifted\n")
    options = ["--vars", "shifted: true", "--exclude", "python", "resource_type:seed", "test_type:generic"]
    return Build(warehouse, data, grown, first, run_dbt(project, "build", "--target", target, *options))


def sizes(build, model, cases="1"):
    return dict(build.warehouse.rows(f"SELECT chaid_node, SUM({cases}) FROM {model} GROUP BY 1"))


def test_segment_sizes_equal_the_trees(build):
    for name, (tree, _) in build.trees.items():
        assert sizes(build, name, "people" if name == "by_count" else "1") == leaf_sizes(tree), name


def test_a_category_written_like_jinja_survives(build):
    tree, _ = build.trees["customer_segments"]
    promo = {row.node for row in tree.rules().itertuples() if "{{promo}}" in row.rule}
    found = build.warehouse.rows("SELECT DISTINCT channel, chaid_node FROM customer_segments")
    assert {node for channel, node in found if channel == "{{promo}}"} == promo != set()
    assert {channel for channel, node in found if node in promo} == {"{{promo}}"}


def test_every_awkward_category_has_its_own_segment(build):
    rows = build.warehouse.rows("SELECT DISTINCT * FROM by_text")
    assert len({row[2] for row in rows}) == len({(row[0], row[2]) for row in rows}) == len(AWKWARD_VALUES + JINJA) + 1
    assert {row[3] for row in rows} == {"=1+1", "{{yes}}"}


def test_the_macro_gives_the_models_nodes(build):
    assert sizes(build, "by_macro") == leaf_sizes(build.trees["by_text"][0])


def test_predictions_are_the_segments_means(build):
    query = "SELECT MIN(chaid_prediction), SUM(w * spend) / SUM(w) FROM by_spend GROUP BY chaid_node"
    predicted, actual = zip(*build.warehouse.rows(query), strict=True)
    assert list(map(float, predicted)) == pytest.approx(actual)
    assert ("=top {{tier}}",) in build.warehouse.rows("SELECT chaid_segment FROM by_spend")


def test_a_comparison_predicts_the_difference_and_a_ratio_its_sum_over_a_sum(build):
    rate = "AVG(CASE WHEN arm = '{}' THEN bought END)".format
    figures = {"by_arm": f"{rate('offer')} - {rate('control')}", "by_ratio": "SUM(spend) / SUM(years)"}
    for name, figure in figures.items():
        rows = build.warehouse.rows(f"SELECT MIN(chaid_prediction), {figure} FROM {name} GROUP BY chaid_node")
        assert len(rows) > 1
        assert [float(predicted) for predicted, _ in rows] == pytest.approx([float(actual) for _, actual in rows])


def test_each_market_has_segments_of_its_own(build):
    assert set(build.warehouse.rows("SELECT COUNT(DISTINCT arm) FROM by_market GROUP BY chaid_node")) == {(1,)}


def test_the_files_use_stored_names_and_codes_rather_than_labels(build):
    assert "Price plan" in str(build.trees["by_code"][0])
    texts = "".join(path.read_text() for path in build.warehouse.project.glob("*/chaid/by_code*"))
    assert "Price plan" not in texts
    assert "Professional" not in texts
    assert "plan = pro" in {rule for (rule,) in build.warehouse.rows("SELECT segment_rule FROM by_code_rules")}


def test_the_seed_has_a_row_a_segment(build):
    for name, (tree, _) in build.trees.items():
        if name == "by_code":
            continue
        rows = build.warehouse.rows(f"SELECT chaid_node, segment_rule, training_n FROM {name}_rules")
        assert set(rows) == set(tree.rules()[["node", "rule", "n"]].itertuples(index=False, name=None)), name
    joined = build.warehouse.rows(
        "SELECT MIN(training_rate), AVG(CASE WHEN churned THEN 1e0 ELSE 0e0 END) "
        "FROM customer_segments JOIN customer_segments_rules USING (chaid_node) GROUP BY chaid_node"
    )
    assert [rate for rate, _ in joined] == pytest.approx([float(rate) for _, rate in joined])


def test_descriptions_keep_their_text(build):
    manifest = (build.warehouse.project / "target" / "manifest.json").read_text()
    assert r"The segment's probability that {% y = \"{{yes}}\"." in manifest


def test_nothing_warns_on_the_training_data(build):
    assert {result["status"] for result in build.training.values()} == {"success", "pass"}
    assert {f"{name}_shifted_shares" for name in build.trees} <= build.training.keys()


def test_only_what_moved_warns_on_shifted_data(build):
    assert {name for name, result in build.shifted.items() if result["status"] == "warn"} == {
        *("customer_segments_unseen_values", "customer_segments_shifted_shares"),
        *("by_spend_unseen_values", "by_spend_shifted_shares", "by_text_unseen_values", "by_text_shifted_shares"),
        *(f"{name}_shifted_shares" for name in ("by_count", "by_arm", "by_ratio", "by_market", "by_code")),
    }


def test_unseen_values_are_listed(build):
    assert build.failures("customer_segments_unseen_values") == [("channel", "podcast", 2500)]
    assert build.failures("by_text_unseen_values") == [(COLUMN, "{% raw %}", 100)]
    south = (build.data["people"][0].region == "south").sum()
    assert set(build.failures("by_spend_unseen_values")) == {("region", "space", south), ("visits", None, 1999)}


def test_the_stability_index_is_that_of_evaluate(build):
    for name in ("by_count", "by_text"):  # the second has an empty segment
        tree, table = build.trees[name]
        rows = build.failures(f"{name}_shifted_shares")
        assert {row[0] for row in rows} == leaf_sizes(tree).keys()
        assert math.isclose(rows[0][3], tree.evaluate(None, build.data[table][1]).stability_index)


def test_python_models_grow_a_tree_and_hand_it_on(build):
    if build.warehouse.server:
        assert "churn_tree" not in build.training
        return
    with build.warehouse.cursor() as conn:
        handed = chaid_sql.Tree.from_frame(conn.table("churn_tree"))
        direct = chaid_sql.grow(conn, "customers", target="churned", exclude=["customer_id"], max_depth=2)
    assert handed.to_json() == direct.to_json()
    assert sizes(build, "churn_scores") == leaf_sizes(direct)
    assert len(direct.model.leaves) > 3
