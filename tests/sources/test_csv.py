"""A CSV file as people really save it gives the clean file's tree, or a message that names the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest

from chaid_sql import InputError, grow
from chaid_sql.sources import csv_files
from tests.support import AWKWARD_VALUES, assert_same_tree, awkward, shared


@pytest.fixture(params=["types from all rows", "types from the first rows"], autouse=True)
def either_load(request, monkeypatch):
    if request.param == "types from the first rows":
        monkeypatch.setattr(csv_files, "_LARGE_BYTES", 0)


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
        return grow(None, tmp_path / "saved.csv", "y", min_parent=40, min_child=20, max_depth=4, **options)

    return from_text


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


SAME_TREE = {
    "semicolons": lambda f: csv(f, sep=";"),
    "tabs": lambda f: csv(f, sep="\t"),
    "Windows line ends": lambda f: csv(f, lineterminator="\r\n"),
    "a byte order mark": lambda f: "\ufeff" + csv(f),
    "everything quoted": lambda f: csv(f, quoting=1),
    "a bare title": lambda f: "Sales report\n\n" + csv(f),
    "empty rows": lambda f: csv(f) + ",,,,,\n\n\n",
    "day first": lambda f: csv(f, date_format="%d/%m/%Y"),
    "month first": lambda f: csv(f, date_format="%m/%d/%Y"),
    "dotted dates": lambda f: csv(f, date_format="%d.%m.%Y"),
}


@pytest.mark.parametrize("form", SAME_TREE)
def test_an_ordinary_form_gives_the_clean_tree(frame, grown, form):
    clean = grown(csv(frame))
    assert {each.name for each in clean.model.used_predictors} == {"region", "income", "score", "joined"}
    assert clean.model.root.n == len(frame)
    assert_same_tree(grown(SAME_TREE[form](frame)), clean)


NEEDS_AN_OPTION = {
    "decimal commas": (
        lambda f: csv(f, sep=";", decimal=","),
        "'score'.*decimal_separator",
        {"decimal_separator": ","},
    ),
    "thousands": (
        lambda f: csv(f.assign(income=f.income.map("{:,}".format))),
        "'income'.*thousands",
        {"thousands": ","},
    ),
    "NA": (lambda f: csv(f, na_rep="NA"), "'score'.*nullstr='NA'", {"nullstr": "NA"}),
    "a padded title": (lambda f: "Sales report,,,,,\n" + csv(f), "title.*skip", {"skip": 1}),
    "month names": (lambda f: csv(f, date_format="%d %b %Y"), "'joined'.*dateformat", {"dateformat": "%d %b %Y"}),
    "short years": (lambda f: csv(f, date_format="%d/%m/%y"), "'joined'.*dateformat", {"dateformat": "%d/%m/%y"}),
    "mixed line ends": (lambda f: csv(f).replace("\n", "\r\n", 9), "strict_mode=false", {"strict_mode": False}),
    "a line of blanks": (lambda f: csv(f) + "   \n", "null_padding=true", {"null_padding": True}),
}


@pytest.mark.parametrize("form", NEEDS_AN_OPTION)
def test_the_message_names_the_option_that_gives_the_clean_tree(frame, grown, form):
    write, message, reader = NEEDS_AN_OPTION[form]
    with pytest.raises(InputError, match=message):
        grown(write(frame))
    assert_same_tree(grown(write(frame), reader=reader), grown(csv(frame)))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_named_and_can_be_passed(frame, grown, encoding):
    with pytest.raises(InputError, match="encoding="):
        grown(csv(frame), encoding)
    assert_same_tree(grown(csv(frame), encoding, reader={"encoding": encoding}), grown(csv(frame)))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda f: "", "empty"),
        (lambda f: csv(f[:0]), "empty"),
        (lambda f: csv(f) + "Total,4000000,,,,450\n", "'Total' in column 'region'"),
        (lambda f: csv(f).replace("Nord,", "Nord ,", 1), "'Nord' and 'Nord '"),
        (lambda f: csv(f.assign(income=f.income.map("${}".format))), r"'income'.*'\$"),
        (lambda f: csv(f[f.joined.dt.day <= 12], date_format="%d/%m/%Y"), "more than one order"),
    ],
    ids=["no bytes", "header only", "a total", "a stray blank", "currency", "days up to 12"],
)
def test_a_doubtful_file_is_refused_with_its_cause(frame, grown, write, message):
    with pytest.raises(InputError, match=message):
        grown(write(frame))


def late(first, last):
    return "x,y\n" + "".join(f"{first(row)},{row % 2}\n" for row in range(50_000)) + f"{last},1\n" * 100


def test_numbers_that_turn_to_text_late_are_named(grown):
    text = late(lambda row: row % 90, "unknown")
    with pytest.raises(InputError, match=r"'x'.*'unknown'"):
        grown(text)
    assert "unknown" in grown(text, kinds={"x": "nominal"}).model.variables["x"].values


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        (lambda row: row % 2, "1.5", [0, 1, 1.5]),
        (lambda row: "ab"[row % 2], '"c"', ["a", "b", "c"]),
        (lambda row: row % 2, "007", ["0", "007", "1"]),
        (lambda row: "", "7", [7]),
        (
            lambda row: "2020-01-01",
            "2020-01-01 10:00:00",
            list(pd.to_datetime(["2020-01-01 00:00", "2020-01-01 10:00"])),
        ),
    ],
    ids=["a fraction", "a quote", "a leading zero", "a first value", "a time"],
)
def test_a_late_value_is_never_altered(grown, first, last, expected):
    assert list(grown(late(first, last)).model.variables["x"].values) == expected


def test_labels_stay_as_they_are_written(frame, grown):
    coded = frame.assign(
        zip=frame.income.map("0{}".format).str[:3], kids=frame.y.map({0: "0", 1: "3+"}), flag=frame.y > 0
    )
    variables = grown(csv(coded)).model.variables
    assert variables["member"].values == ("no", "yes")
    assert variables["flag"].values == (False, True)
    assert variables["kids"].values == ("0", "3+")
    assert variables["zip"].values[0] == "010"
    written = [value for value in AWKWARD_VALUES if value]
    assert grown(csv(awkward(values=written))).model.variables["x"].values == tuple(sorted(written))


def test_globs_folders_and_gzip_read_every_file(frame, grown, tmp_path):
    clean, folder = grown(csv(frame)), tmp_path / "parts"
    folder.mkdir()
    (folder / "a.csv").write_text(csv(frame[:400]), encoding="utf-8")
    (folder / "b.csv").write_text(csv(frame[400:]), encoding="utf-8")
    (tmp_path / "all.csv.gz").write_bytes(gzip.compress(csv(frame).encode()))
    for source in (folder, folder / "*.csv", tmp_path / "all.csv.gz"):
        assert_same_tree(grow(None, source, "y", min_parent=40, min_child=20, max_depth=4), clean)


@pytest.mark.parametrize(
    "change", [lambda f: f.drop(columns="score"), lambda f: f.assign(extra=1)], ids=["fewer", "more"]
)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_files_whose_columns_differ_are_refused(frame, tmp_path, change, suffix):
    for name, part in (("a", frame), ("b", change(frame))):
        getattr(part, f"to_{suffix}")(tmp_path / f"{name}.{suffix}", index=False)
    with pytest.raises(InputError, match="union_by_name"):
        grow(None, tmp_path / f"*.{suffix}", "y")
    assert grow(None, tmp_path / f"*.{suffix}", "y", reader={"union_by_name": True}).model.root.n == 2 * len(frame)


def test_a_truncated_parquet_file_and_a_glob_with_no_match_get_one_line(frame, tmp_path):
    frame.to_parquet(tmp_path / "cut.parquet")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "cut.parquet").read_bytes()[:-500])
    for source, message in ((tmp_path / "cut.parquet", "cut.parquet"), (tmp_path / "no*.parquet", "No files found")):
        with pytest.raises(InputError, match=message) as raised:
            grow(None, source, "y")
        assert "\n" not in str(raised.value)


def test_real_files_need_no_option_but_the_target():
    titanic = grow(None, shared("data/titanic.csv"), "survived")
    assert list(titanic.left_out) == ["name", "ticket", "cabin"]
    assert titanic.likely_leaks == ["boat"]
    jobs = grow(None, shared("data/hr_job_change.csv"), "target")
    assert (jobs.model.root.split.column, jobs.left_out) == ("city_development_index", {})
