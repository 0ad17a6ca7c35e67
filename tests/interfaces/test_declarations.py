"""An option is declared once, and the signatures, the flags, the TOML keys and the estimators follow it."""

import inspect
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
import typer

import chaid_sql
from chaid_sql import InputError
from chaid_sql.api.keywords import GrowKeywords
from chaid_sql.cli import app, run
from chaid_sql.model import checks
from chaid_sql.model.presets import SPSS_RULES, Rules
from chaid_sql.model.run_options import grow_options
from chaid_sql.model.settings import Settings
from chaid_sql.sklearn import ChaidClassifier

OPTIONS = grow_options()
TYPES = get_type_hints(GrowKeywords)

# What scikit-learn does in its own way, or what has no meaning for a frame in memory.
NOT_FOR_ESTIMATORS = {
    *["target", "predictors", "exclude", "where", "frequency", "weight", "holdout", "folds", "key", "seed", "sample"],
    *["compare", "baseline", "per", "sheet", "reader", "dialect", "temp_tables", "max_bytes", "progress"],
}


@pytest.mark.parametrize("function", [chaid_sql.grow, chaid_sql.dry_run])
def test_the_signature_lists_every_option_with_its_type_and_default(function):
    parameters = inspect.signature(function).parameters
    assert list(parameters) == ["conn", "source", *OPTIONS]
    assert {"target", *TYPES} == set(OPTIONS)
    assert (parameters["max_depth"].annotation, parameters["max_depth"].default) == (int | None, 3)
    defaults = {name: parameters[name].default for name in TYPES}
    assert Settings.from_options(defaults | {"target": "y"}, others=OPTIONS) == Settings("y")


def test_the_signature_lists_every_choice():
    for name, option in OPTIONS.items():
        if isinstance(option.check, checks.OneOf):
            assert get_args(get_args(TYPES[name])[0]) == tuple(option.check.options)


def test_every_option_is_a_flag_with_its_help():
    flags = {each.name: each for each in typer.main.get_command(app).commands["grow"].params}
    for name, option in OPTIONS.items():
        assert flags[name].opts == [f"--{name.replace('_', '-')}"]
        assert flags[name].help.startswith(option.help.replace("`", ""))


def test_the_estimators_take_the_options_with_their_defaults():
    parameters = ChaidClassifier().get_params()
    assert parameters.keys() - {"weighting"} == OPTIONS.keys() - NOT_FOR_ESTIMATORS
    for preset in (None, "modeler"):
        chosen = {"target": "y", "preset": preset}
        assert Settings.from_options(parameters | chosen, others=parameters) == Settings.from_options(chosen)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (3, None, None, 10, Rules())),
        ({"preset": "spss"}, (3, 100, 50, 10, SPSS_RULES)),
        ({"preset": "SPSS", "method": "cart"}, (5, 100, 50, 100, SPSS_RULES)),
        ({"preset": "modeler"}, (5, 0.02, 0.01, 10, SPSS_RULES)),
        ({"preset": "modeler", "max_depth": 3, "min_child": 7, "bins": 4}, (3, 0.02, 7, 4, SPSS_RULES)),
    ],
    ids=str,
)
def test_a_preset_sets_its_programs_defaults_and_a_given_option_wins(options, expected):
    settings = Settings.from_options({"target": "y"} | options)
    assert (settings.max_depth, settings.min_parent, settings.min_child, settings.bins, settings.rules) == expected


def test_a_column_without_bins_of_its_own_gets_the_presets():
    settings = Settings.from_options({"target": "y", "preset": "spss", "method": "cart", "bins": {"age": 4}})
    assert (settings.bins_for("age"), settings.bins_for("income")) == (4, 100)


@pytest.mark.parametrize(
    ("size", "count"), [(5e9, 5 * 10**9), ("1500", 1500), ("50GB", 5 * 10**10), ("1.5 TiB", 3 * 2**39), ("2e3kb", 2e6)]
)
def test_sizes_in_bytes(size, count):
    assert checks.byte_count("max_bytes", size) == count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "sas"}, "no preset 'sas'"),
        ({"rules": Rules()}, "no option 'rules'"),
        ({"missing": [99]}, "missing must map column names to codes"),
        ({"missing": {"q1": [None]}}, "missing value"),
        ({"labels": {"q1": 3}}, r"labels\['q1'\] must be text"),
        ({"value_labels": {"sex": ["Male"]}}, "must map values to their labels"),
        ({"cluster": ["a", "b"]}, "cluster must be text"),
        ({"sample": 1}, "a share under 1, or a whole number of rows"),
        ({"sample": 2.5}, "a share under 1, or a whole number of rows"),
        ({"max_bytes": "lots"}, "such as '50GB'"),
        ({"max_bytes": 0}, "max_bytes must be a number from 1"),
        ({"sheet": 0}, "sheet must be a whole number from 1"),
        ({"reader": "sep=;"}, "reader must map"),
        ({"temp_tables": "no"}, "temp_tables must be True or False"),
        ({"progress": "yes"}, "progress must be True or False"),
    ],
    ids=str,
)
def test_an_option_is_checked_before_any_query(options, message):
    with pytest.raises(InputError, match=message):
        chaid_sql.grow("not a connection", "t", "y", **options)


def test_other_calls_name_a_keyword_that_they_do_not_take():
    tree = chaid_sql.load(Path(__file__).with_name("version_1") / "classes.json")
    with pytest.raises(InputError, match=r"'wher'.*'where'"):
        tree.evaluate(None, "t", wher="true")
    with pytest.raises(InputError, match="An edit cannot take bins"):
        tree.grow_from(None, 1, source="t", bins=3)


class Called(Exception):
    pass


@pytest.mark.parametrize(
    ("flags", "toml", "keywords"),
    [
        ("--holdout .3", "holdout = 0.3", {"holdout": 0.3}),
        ("--holdout 30% --min-child 1%", "holdout = '30%'\nmin_child = 0.01", {"holdout": 0.3, "min_child": 0.01}),
        ("--holdout nan", "holdout = 'nan'", {"holdout": "nan"}),
        ("--sample 1e6 --max-bytes 5GB", "sample = 1000000\nmax-bytes = '5GB'", {"sample": 1e6, "max_bytes": "5GB"}),
        ("--costs yes=.5", "costs = {yes = 0.5}", {"costs": {"yes": 0.5}}),
        ("--bonferroni all", "bonferroni = 'all'", {"bonferroni": "all"}),
        ("--bonferroni --sheet 2", "bonferroni = true\nsheet = 2", {"bonferroni": True, "sheet": "2"}),
        ("--no-bonferroni", "bonferroni = false", {"bonferroni": False}),
        ("--focus 9 --focus 10", "focus = ['9', '10']", {"focus": ["9", "10"]}),
        ("--focus yes,often", "focus = 'yes,often'", {"focus": "yes,often"}),
        ("--labels q1=Age,years", "labels = {q1 = 'Age,years'}", {"labels": {"q1": "Age,years"}}),
        (
            "--missing q1=88,-9 --missing q1=NA --missing q2=",
            "missing = {q1 = ['88', '-9', 'NA'], q2 = []}",
            {"missing": {"q1": ["88", "-9", "NA"], "q2": []}},
        ),
        (
            "--value-labels q=1:Yes,often,2:No --value-labels q=3:Ratio:high",
            "[grow.value_labels.q]\n1 = 'Yes,often'\n2 = 'No'\n3 = 'Ratio:high'",
            {"value_labels": {"q": {"1": "Yes,often", "2": "No", "3": "Ratio:high"}}},
        ),
        (
            "--reader nullstr=NA --reader skip=2 --reader nullstr=-99",
            "reader = {nullstr = ['NA', '-99'], skip = 2}",
            {"reader": {"nullstr": ["NA", "-99"], "skip": 2}},
        ),
    ],
)
def test_a_flag_and_its_toml_key_give_the_librarys_keyword(monkeypatch, tmp_path, flags, toml, keywords):
    def grow(conn, source, **options):
        raise Called(options)

    monkeypatch.setattr(chaid_sql, "grow", grow, raising=False)
    (tmp_path / "job.toml").write_text(toml)
    for arguments in (flags.split(), ["--config", str(tmp_path / "job.toml")]):
        with pytest.raises(Called) as called:
            run(["grow", "data.csv", "--target", "y", *arguments])
        assert called.value.args[0] == {"target": "y"} | keywords
