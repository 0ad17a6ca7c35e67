"""A CSV file as people really save it gives the clean file's tree, or a message that names the cause."""

import re
import traceback
from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import pytest

from chaid_sql import InputError, grow, load
from chaid_sql.backends.workspace import Access, open_workspace
from chaid_sql.cli import run
from chaid_sql.model.settings import Settings
from chaid_sql.sources.opening import open_for_growing
from chaid_sql.sources.text import files, loading
from chaid_sql.sources.text.table import TextTable
from tests.support import AWKWARD_VALUES, assert_same_tree, awkward, leaf_sizes

LIMITS = {"min_parent": 40, "min_child": 20, "max_depth": 4}


@pytest.fixture(params=["small", "large"], autouse=True)
def either_load(request, monkeypatch):
    """Read each file as a small one, and as a large one of which only the ends are looked at beforehand."""
    if request.param == "large":
        monkeypatch.setattr(files, "LARGE_BYTES", 0)
        monkeypatch.setattr(files, "CHECKED_BYTES", 0)
        monkeypatch.setattr(files, "SAMPLE_BYTES", 3000)
        monkeypatch.setattr(loading, "FIRST_CELLS", 0)


@pytest.fixture(scope="module")
def frame():
    random, n = np.random.default_rng(0), 900
    frame = pd.DataFrame(
        {
            "region": random.choice(["Nord", "Süd", "West, coast", "#1"], n),
            "income": random.integers(400, 9000, n),
            "score": np.where(random.random(n) < 0.1, np.nan, random.normal(50, 10, n).round(2)),
            "joined": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 400, n), "D"),
            "member": random.choice(["yes", "no"], n),
        }
    )
    odds = (
        2 * (frame.region == "Süd")
        + 2 * (frame.income > 4000)
        + 2 * (frame.score > 50)
        + 2 * (frame.joined > "2023-07")
    )
    return frame.assign(y=(odds + random.logistic(size=n) > 3.5).astype(int))


@pytest.fixture
def grown(tmp_path):
    def from_text(text, encoding="utf-8", **options):
        (tmp_path / "saved.csv").write_bytes(text.encode(encoding))
        return grow(None, tmp_path / "saved.csv", "y", **LIMITS, **options)

    return from_text


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def spelled(frame, column, spell):
    return frame.assign(**{column: frame[column].map(spell, na_action="ignore")})


def with_line(text, at, line):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:at], line, *lines[at:]])


def german(frame):
    return csv(spelled(frame, "income", lambda n: f"{n:,} €".replace(",", ".")), sep=";", decimal=",")


FRENCH_MONTHS = ["janv.", "févr.", "mars", "avr.", "mai", "juin", "juil.", "août", "sept.", "oct.", "nov.", "déc."]

SAME_TREE = {
    "semicolons": lambda f: csv(f, sep=";"),
    "tabs": lambda f: csv(f, sep="\t"),
    "Windows line ends": lambda f: csv(f, lineterminator="\r\n"),
    "doubled returns": lambda f: csv(f, lineterminator="\r\r\n"),
    "a byte order mark": lambda f: "\ufeff" + csv(f),
    "everything quoted": lambda f: csv(f, quoting=1),
    "single quotes": lambda f: csv(f, quoting=1, quotechar="'"),
    "blanks around separators": lambda f: csv(f, sep="|").replace("|", " | "),
    "blanks before quotes": lambda f: csv(f, quoting=1).replace('","', '",  "'),
    "aligned with blanks": lambda f: csv(f, sep=" ", na_rep="?").replace(" 2", "   2"),
    "a separator ends each line": lambda f: csv(f).replace("\n", ",\n"),
    "a bare title": lambda f: "Sales report\n\n" + csv(f),
    "titles and footnotes": lambda f: (
        f"Table 1,,,,,\nYear:,2024,,,,\n{csv(f)},,,,,\n1 Estimated,,,,,\nSource: us, them\n"
    ),
    "a row of units": lambda f: with_line(csv(f), 1, ",EUR,points,,,\n"),
    "a total": lambda f: csv(f) + "Total,4000000,,,,450\n",
    "a repeated header": lambda f: csv(f[:400]) + csv(f[400:]),
    "empty rows": lambda f: csv(f) + ",,,,,\n\n\n",
    "a late line of blanks": lambda f: with_line(csv(f), 500, "   \n"),
    "a stray blank": lambda f: csv(f[:500]) + csv(f[500:], header=False).replace("Nord,", "Nord ,", 1),
    "R's row names": lambda f: f.set_axis(f.index + 1).to_csv(index_label=False, na_rep="NA"),
    "German": german,
    "dollars": lambda f: csv(spelled(f, "income", "${:,}".format)),
    "Swiss thousands": lambda f: csv(spelled(f, "income", lambda n: f"{n:,}".replace(",", "'"))),
    "percent": lambda f: csv(spelled(f, "score", "{}%".format)),
    "spreadsheet errors": lambda f: csv(f, na_rep="#DIV/0!").replace("#DIV/0!", "n/a", 20).replace("n/a", "?", 10),
    "Eurostat's flags": lambda f: csv(spelled(f, "score", lambda x: f"{x} {'p' * (x > 55)}"), sep="\t", na_rep=": c"),
    "SAS's missing values": lambda f: csv(f, na_rep=".A"),
    "a rule under the header": lambda f: with_line(csv(f, sep="|"), 1, "------+------+-----\n") + "(900 rows)\n",
    "French months": lambda f: csv(spelled(f, "joined", lambda d: f"{d.day} {FRENCH_MONTHS[d.month - 1]} {d.year}")),
    "day first": lambda f: csv(f, date_format="%d/%m/%Y"),
    "month first": lambda f: csv(f, date_format="%m/%d/%Y"),
    "dotted dates": lambda f: csv(f, date_format="%d.%m.%Y"),
    "long dates": lambda f: csv(f, date_format="%A, %B %d, %Y"),
}


def scored_by_sql(tree, path, **options):
    rows = duckdb.sql(f"SELECT chaid_node, COUNT(*) FROM ({tree.to_sql(path, **options)}) GROUP BY 1").fetchall()
    return dict(rows)


@pytest.fixture(scope="module")
def clean(frame):
    tree = grow(None, frame.assign(joined=frame.joined.dt.date), "y", **LIMITS)
    assert {each.name for each in tree.model.used_predictors} == {"region", "income", "score", "joined"}
    assert tree.model.root.n == len(frame)
    return tree


@pytest.fixture
def assert_reads_clean(frame, tmp_path):
    """Check every value of every case. That is stricter than comparing trees, and quicker."""
    values = frame.assign(joined=frame.joined.dt.date).astype(object).where(frame.notna(), None)
    expected = Counter(values.itertuples(index=False, name=None))

    def check(text, encoding="utf-8", reader=None):
        (tmp_path / "saved.csv").write_bytes(text.encode(encoding))
        with open_workspace(Access(None, tmp_path / "saved.csv", reader=reader or {})) as workspace:
            rows = open_for_growing(workspace, Settings("y")).rows
            cases = [tuple(row) for row in workspace.fetch(rows.keep(list(frame))) if row[-1] is not None]
        assert Counter(cases) == expected

    return check


@pytest.mark.parametrize("form", SAME_TREE)
def test_an_ordinary_form_gives_the_clean_values(frame, clean, assert_reads_clean, form, tmp_path):
    assert_reads_clean(SAME_TREE[form](frame))
    scored = scored_by_sql(clean, tmp_path / "saved.csv")
    assert sum(scored.values()) == len(frame) + (form == "empty rows")
    assert scored == leaf_sizes(clean) or form == "empty rows"


@pytest.mark.parametrize("form", ["German", "R's row names"])
def test_an_ordinary_form_gives_the_clean_tree(frame, grown, clean, form, tmp_path):
    tree = grown(SAME_TREE[form](frame))
    assert_same_tree(tree, clean)
    assert scored_by_sql(tree, tmp_path / "saved.csv") == leaf_sizes(clean)


WITH_AN_OPTION = {
    "decimal commas": (lambda f: csv(f, sep=";", decimal=","), {"decimal_separator": ","}),
    "thousands": (lambda f: csv(spelled(f, "income", "{:,}".format)), {"thousands": ","}),
    "NA": (lambda f: csv(f, na_rep="NA"), {"nullstr": "NA"}),
    "a padded title": (lambda f: "Sales report,,,,,\n" + csv(f), {"skip": 1}),
    "month names": (lambda f: csv(f, date_format="%d %b %Y"), {"dateformat": "%d %b %Y"}),
    "short years": (lambda f: csv(f, date_format="%d/%m/%y"), {"dateformat": "%d/%m/%y"}),
    "mixed line ends": (lambda f: csv(f).replace("\n", "\r\n", 9), {"strict_mode": False}),
    "a line of blanks": (lambda f: csv(f) + "   \n", {"null_padding": True}),
    "an option of DuckDB's own": (lambda f: csv(f), {"normalize_names": True}),
}


@pytest.mark.parametrize("form", WITH_AN_OPTION)
def test_a_reader_option_works_and_is_not_needed(frame, assert_reads_clean, form):
    write, reader = WITH_AN_OPTION[form]
    assert_reads_clean(write(frame))
    assert_reads_clean(write(frame), reader=reader)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "cp1252"])
def test_another_encoding_is_found_and_can_be_passed(frame, assert_reads_clean, clean, encoding, tmp_path):
    assert_reads_clean(csv(frame), encoding, reader={"encoding": encoding})
    assert_reads_clean(csv(frame), encoding)
    assert scored_by_sql(clean, tmp_path / "saved.csv") == leaf_sizes(clean)


def test_a_footer_or_another_encoding_needs_no_pass_over_the_lines(frame, assert_reads_clean, monkeypatch):
    monkeypatch.setattr(TextTable, "cases", None)
    assert_reads_clean(csv(frame, lineterminator="\r\n") + "\r\nSource: Müller\r\n", "cp1252")


NEEDS_AN_OPTION = {
    "a word among numbers": (lambda f: csv(f, na_rep="tbd"), "'score'.*nullstr='tbd'", {"nullstr": "tbd"}),
    "a short line": (
        lambda f: csv(f[f.columns.drop("score").append(pd.Index(["score"]))]).replace(",\n", "\n"),
        "Line \\d+ has 5 fields.*null_padding=true",
        {"null_padding": True},
    ),
    "no header": (
        lambda f: csv(f, header=False),
        "no header.*names=",
        {"names": "region,income,score,joined,member,y"},
    ),
    "an odd separator": (lambda f: csv(f, sep="~"), "delim=", {"delim": "~"}),
}


@pytest.mark.parametrize("form", NEEDS_AN_OPTION)
def test_the_message_names_the_option_that_gives_the_clean_values(frame, grown, assert_reads_clean, form):
    write, message, reader = NEEDS_AN_OPTION[form]
    with pytest.raises(InputError, match=message):
        grown(write(frame))
    assert_reads_clean(write(frame), reader=reader)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda f: "", "empty"),
        (lambda f: csv(f[:0]), "empty"),
        (lambda f: csv(f[f.joined.dt.day <= 12], date_format="%d/%m/%Y"), "more than one order.*dateformat="),
        (lambda f: csv(f, date_format="%y/%m/%d"), "more than one order"),
        (lambda f: csv(f) + "Nord,1,1,2023-02-31,no,1\n", "'joined'.*no valid DATE"),
        (lambda f: csv(f[["y"]].assign(x=f.income / 1000 + 1.0001), sep=";", float_format="%.3f"), "or thousands='.'"),
        (lambda f: csv(spelled(f, "income", lambda n: f"{'$€'[n % 2]}{n}")), "'income' mixes the units"),
        (lambda f: with_line(csv(f), 600, "Nord,1,1,2023-01-01,no,1,hush\n"), "Line 601 has 7 fields"),
        (lambda f: with_line(csv(f), 600, 'Nord,1,1,2023-01-01,no,"hush\n'), "Line 601 opens a quote"),
        (lambda f: with_line(csv(f), 600, '"hush,1,1,2023-01-01,no,1"\n'), "Line 601 .*Text to Columns"),
        (lambda f: '"x,y"\n' + '"hush,1"\n' * 9, "one column.*Text to Columns"),
        (lambda f: "@relation r\n@attribute x real\n@attribute y {0,1}\n@data\n1,0\n", "ARFF"),
        (lambda f: "PK\x03\x04\0\0\0\0" * 99, "not text"),
    ],
    ids=[
        "no bytes",
        "header only",
        "days up to 12",
        "year first",
        "31 February",
        "1.234",
        "two currencies",
        "a wide line",
        "an open quote",
        "a row in quotes",
        "every row in quotes",
        "Weka",
        "binary",
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(frame, grown, write, message):
    with pytest.raises(InputError, match=message) as raised:
        grown(write(frame))
    assert "hush" not in str(raised.value)


def test_an_error_of_duckdbs_shows_no_row(frame, tmp_path, conn, either_load):
    (tmp_path / "bad.csv").write_text(with_line(csv(frame), 600, "hush,hush\n"), encoding="utf-8")
    for reader in ({}, {"types": ["VARCHAR", "INT"], "sample_size": 10}):
        with pytest.raises(InputError, match=r"(?i)line") as raised:
            grow(conn, tmp_path / "bad.csv", "y", reader=reader)
        assert "hush" not in "".join(traceback.format_exception(raised.value)[-1])


def test_an_unused_column_is_not_judged(frame, grown):
    doubtful = csv(frame.assign(paid="01/02/2024"))
    assert "paid" not in grown(doubtful, exclude=["paid"]).model.variables
    assert grown(doubtful, predictors=["region"], where="income > 4000").model.root.n == sum(frame.income > 4000)


def test_the_next_file_is_read_as_the_first_was(frame, grown, tmp_path):
    options = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "na_rep": "-99"}
    grown(csv(frame, **options), reader={"nullstr": -99}).save(tmp_path / "tree.json")
    tree, path = load(tmp_path / "tree.json"), tmp_path / "next.csv"
    # Alone, these dates could be read either way. The columns are in another order, and the target is not there.
    later = frame[frame.joined.dt.day <= 12].drop(columns="y").iloc[:, ::-1]
    expected = tree.predict(later).chaid_node.value_counts().to_dict()
    before_it_exists = tree.to_sql(path)
    path.write_text(csv(later, **options), encoding="utf-8")
    tree.score(None, path, into=str(tmp_path / "scored.parquet"))
    assert pd.read_parquet(tmp_path / "scored.parquet").chaid_node.value_counts().to_dict() == expected
    assert scored_by_sql(tree, path, dialect="DuckDB") == expected
    assert duckdb.sql(before_it_exists).df().chaid_node.value_counts().to_dict() == expected


def test_scoring_passes_other_columns_on_as_they_are_written(frame, grown, tmp_path):
    tree = grown(csv(frame.assign(country="NA", fee="5%", due="01/02/2024")), exclude=["country", "fee", "due"])
    assert tree.score(None, tmp_path / "saved.csv", into=str(tmp_path / "scored.parquet")) == len(frame)
    for scored in (pd.read_parquet(tmp_path / "scored.parquet"), duckdb.sql(tree.to_sql(tmp_path / "saved.csv")).df()):
        assert scored[["country", "fee", "due"]].drop_duplicates().to_numpy().tolist() == [["NA", "5%", "01/02/2024"]]
    assert tree.score(None, tmp_path / "saved.csv", into=str(tmp_path / "few.csv"), where="fee < 6") == len(frame)


@pytest.mark.parametrize("labels", [("NA", "EU"), (" basic", " plus"), ("1.0", "1"), ("$5", "$6")], ids=str)
def test_a_file_gives_the_labels_that_a_tree_knows_from_elsewhere(labels, tmp_path):
    rows, path = pd.DataFrame({"y": [0, 1] * 400, "x": labels * 400}), tmp_path / "rows.csv"
    path.write_text(csv(rows), encoding="utf-8")
    tree = grow(None, rows, "y")
    assert tree.evaluate(None, path).risk == 0
    assert scored_by_sql(tree, path) == {1: 400, 2: 400}


def test_a_mistyped_column_is_refused_before_the_file_is_read(grown, frame, monkeypatch):
    monkeypatch.setattr(loading.Loader, "load", None)
    with pytest.raises(InputError, match="Did you mean 'income'"):
        grown(csv(frame), exclude=["incme"])
    with pytest.raises(InputError, match="the limit is 2,000"):
        grown(",".join(f"x{n}" for n in range(3000)) + ",y\n" + "1," * 3000 + "1\n")


def late(first, last):
    return "x,y\n" + "".join(f"{first(row)},{row % 2}\n" for row in range(2000)) + f"{last},1\n" * 100


def test_numbers_that_turn_to_text_late_are_named(grown):
    text = late(lambda row: row % 90, "many")
    with pytest.raises(InputError, match=r"'x'.*'many'"):
        grown(text)
    assert "many" in grown(text, kinds={"x": "nominal"}).model.variables["x"].values
    assert grown(text, missing={"x": ["many"]}).model.variables["x"].has_missing


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        (lambda row: row % 2, "1.5", [0, 1, 1.5]),
        (lambda row: "ab"[row % 2], '"c"', ["a", "b", "c"]),
        (lambda row: row % 2, "007", ["0", "007", "1"]),
        (lambda row: "", "7", [7]),
        (lambda row: "ab"[row % 2], "NA", ["a", "b"]),
        (lambda row: row % 2, '"(1,200.5)"', [-1200.5, 0, 1]),
        (lambda row: f"-${row % 2 + 1}", " $-  ", [-2, -1, 0]),
        (lambda row: row % 2, "3*", ["0", "1", "3*"]),
        (
            lambda row: "2024/01/31 1:00:00 PM GMT+1",
            "2024/01/31 2:00:00 PM GMT-5",
            list(pd.to_datetime(["2024-01-31 12:00Z", "2024-01-31 19:00Z"])),
        ),
        (lambda row: "10:30", "25:30", ["10:30", "25:30"]),
        (
            lambda row: "2020-01-01",
            "2020-01-01 10:00:00",
            list(pd.to_datetime(["2020-01-01 00:00", "2020-01-01 10:00"])),
        ),
    ],
    ids=[
        "a fraction",
        "a quote",
        "a leading zero",
        "a first value",
        "a marker",
        "an accountant's minus",
        "an accountant's zero",
        "a star among few numbers",
        "a time zone",
        "no time of day",
        "a time",
    ],
)
def test_a_late_value_is_never_altered(grown, first, last, expected):
    assert list(grown(late(first, last)).model.variables["x"].values) == expected


def test_one_message_names_every_stray_word_and_its_advice_can_be_pasted(tmp_path, capsys):
    (tmp_path / "lab.csv").write_text(late(lambda row: row % 90 or "<1", "90+"))
    command = ["grow", str(tmp_path / "lab.csv"), "--target", "y"]
    assert run(command) == 2
    advice = re.search(r"(nullstr=\[.*?\]), .* missing=(\{.*?\})", capsys.readouterr().err)
    assert advice[1] == "nullstr=['90+', '<1']"
    for flags in (["--reader", advice[1]], ["--missing", advice[2]]):
        assert run([*command, *flags, "--where", "x IS NULL"]) == 0
        assert "123 cases" in capsys.readouterr().out


def test_exported_sql_reads_a_name_with_a_line_break(frame, grown, clean, tmp_path):
    tree = grown(csv(frame.rename(columns={"income": "What do\nyou earn?"})))
    assert scored_by_sql(tree, tmp_path / "saved.csv") == leaf_sizes(clean)


def test_text_under_the_ending_of_a_workbook_is_read_as_text(frame, clean, tmp_path):
    (tmp_path / "export.xls").write_text(csv(frame, sep="\t"), encoding="utf-8")
    assert_same_tree(grow(None, tmp_path / "export.xls", "y", **LIMITS), clean)


def test_labels_stay_as_they_are_written(frame, grown):
    coded = frame.assign(
        zip=frame.income.map("0{}".format).str[:3], kids=frame.y.map({0: "0", 1: "3+"}), flag=frame.y > 0
    )
    variables = grown(csv(coded), kinds={"zip": "nominal"}).model.variables
    assert variables["member"].values == ("no", "yes")
    assert variables["flag"].values == (False, True)
    assert variables["kids"].values == ("0", "3+")
    assert variables["zip"].values[0] == "010"
    written = [value for value in AWKWARD_VALUES if value]
    assert grown(csv(awkward(values=written))).model.variables["x"].values == tuple(sorted(written))


@pytest.mark.parametrize(("mark", "separator"), [(",", "\t"), (".", ";")])
def test_thousands_are_told_from_decimals(grown, mark, separator):
    lines = (f"{n:,}".replace(",", mark) + f"{separator}{int(n > 1500)}\n" for n in range(1, 5001))
    assert grown(f"x{separator}y\n" + "".join(lines)).model.root.split.breaks == (1500,)


@pytest.mark.parametrize("options", [{}, {"frequency": "n"}, {"weight": "n"}])
def test_a_file_of_only_a_header_is_said_to_be_empty(tmp_path, options):
    (tmp_path / "t.csv").write_text("plan,left,n\n")
    with pytest.raises(InputError, match="a header but no rows"):
        grow(None, tmp_path / "t.csv", "left", **options)
