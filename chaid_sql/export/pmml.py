"""A tree as a PMML 4.4 TreeModel, with the outputs that scoring in SQL gives."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from chaid_sql.model.errors import InputError
from chaid_sql.model.splits import Condition
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.targets.outputs import NODE, PREDICTION, SEGMENT, outputs, prediction, probabilities, probability_columns
from chaid_sql.targets.registry import target_of

_DATA_TYPES = {
    ValueType.TEXT: "string",
    ValueType.UUID: "string",
    ValueType.BOOLEAN: "boolean",
    ValueType.DATE: "date",
    ValueType.TIME: "time",
    ValueType.TIMESTAMP: "dateTime",
    ValueType.TIMESTAMPTZ: "dateTime",
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Readers differ on how an Array escapes anything else.
_SAFE_IN_ARRAY = re.compile(r"\w[\w .+/-]*")


def pmml(tree: TreeModel) -> str:
    """Write a tree as PMML. Every row meets one branch's predicate, so none needs a strategy for missing values."""
    if taken := [each.name for each in (tree.target, *tree.used_predictors) if each.name in outputs(tree)]:
        raise InputError(f"Column {taken[0]!r} has the name of an output. Grow the tree with it under another name.")
    document = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    SubElement(SubElement(document, "Header"), "Application", name="chaid_sql")
    document.append(_dictionary(tree))
    model = SubElement(
        document,
        "TreeModel",
        functionName="classification" if target_of(tree).classes else "regression",
        algorithmName=str(tree.settings.method),
        splitCharacteristic="multiSplit",
    )
    schema = SubElement(model, "MiningSchema")
    SubElement(schema, "MiningField", name=_text(tree.target.name), usageType="target")
    schema.extend([Element("MiningField", name=_text(each.name)) for each in tree.used_predictors])
    model.extend([_output(tree), _node(tree, tree.root)])
    indent(document)
    # A reader would turn a bare carriage return into a line feed.
    body = tostring(document, encoding="unicode").replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _dictionary(tree: TreeModel) -> Element:
    """Describe the fields. A predictor lists no valid values, since that would make an unseen category an error."""
    dictionary = Element("DataDictionary", numberOfFields=str(1 + len(tree.used_predictors)))
    target = SubElement(dictionary, "DataField", _names(tree.target) | _target_types(tree))
    for value in target_of(tree).classes:
        words = tree.target.label_of(value)
        SubElement(target, "Value", {"value": _text(value)} | _shown("displayValue", words))
    for variable in tree.used_predictors:
        optype = "continuous" if variable.has_thresholds else "categorical"
        data_type = _predictor_type(tree, variable)
        field = SubElement(dictionary, "DataField", _names(variable), optype=optype, dataType=data_type)
        if data_type in ("float", "double"):
            SubElement(field, "Value", value="NaN", property="missing")
        for code in variable.missing_codes:
            SubElement(field, "Value", value=_text(code), property="missing")
    return dictionary


def _names(variable: Variable) -> dict[str, str]:
    return {"name": _text(variable.name)} | _shown("displayName", variable.label)


def _shown(attribute: str, words: str | None) -> dict[str, str]:
    """Return the attribute for a label. It is only for people, so it may lose what XML cannot hold."""
    return {attribute: _NOT_IN_XML.sub(" ", words)} if words else {}


def _target_types(tree: TreeModel) -> dict[str, str]:
    target = tree.target
    if not target_of(tree).classes:
        return {"optype": "continuous", "dataType": "double"}
    if target.value_type is ValueType.INTEGER and all(isinstance(v, int) and abs(v) < 2**31 for v in target.values):
        return {"optype": "categorical", "dataType": "integer"}
    if target.value_type.is_number and all(map(_fits_double, target.values)):
        return {"optype": "categorical", "dataType": "double"}
    # Dates are text here, since not every reader can return one.
    return {"optype": "categorical", "dataType": "boolean" if target.value_type is ValueType.BOOLEAN else "string"}


def _predictor_type(tree: TreeModel, variable: Variable) -> str:
    """PMML's integers have 32 bits in the common readers, so whole numbers are doubles too."""
    if not variable.value_type.is_number:
        return _DATA_TYPES[variable.value_type]
    splits = [node.split for node in tree.nodes if node.split and node.split.column == variable.name]
    values = [value for split in splits for value in split.breaks or variable.values]
    if inexact := [value for value in values if not _fits_double(value)]:
        if variable.has_thresholds:
            raise InputError(f"PMML has no number exact enough for the split of {variable.name!r} at {inexact[0]}.")
        return "string"
    with np.errstate(over="ignore"):
        is_single = variable.cast and all(
            isinstance(each, float) and float(np.float32(each)) == each for each in values
        )
    return "float" if is_single else "double"


def _fits_double(value: Value) -> bool:
    """Whether a double tells a number from its neighbours."""
    if isinstance(value, Decimal):
        return len(value.normalize().as_tuple().digits) <= 15 and abs(value) < 2**53
    return not isinstance(value, int) or abs(value) < 2**53


def _output(tree: TreeModel) -> Element:
    output = Element("Output")

    def add(name: str, **attributes: str) -> Element:
        return SubElement(output, "OutputField", {"name": name} | attributes)

    add(NODE, feature="entityId", optype="categorical", dataType="string")
    add(PREDICTION, feature="predictedValue", **_target_types(tree))
    for name, value in zip(probability_columns(tree), target_of(tree).classes, strict=True):
        add(name, feature="probability", value=_text(value), optype="continuous", dataType="double")
    if names := outputs(tree).get(SEGMENT):
        segment = add(SEGMENT, feature="transformedValue", optype="categorical", dataType="string")
        lookup = SubElement(segment, "MapValues", outputColumn="name", dataType="string")
        SubElement(lookup, "FieldColumnPair", field=NODE, column="node")
        table = SubElement(lookup, "InlineTable")
        for leaf, segment_name in names.items():
            if segment_name is not None:
                row = SubElement(table, "row")
                SubElement(row, "node").text = str(leaf)
                SubElement(row, "name").text = _text(segment_name)
    return output


def _node(tree: TreeModel, node: Node) -> Element:
    weight = node.totals.weight
    element = Element("Node", id=str(node.id), score=_text(prediction(tree, node)), recordCount=f"{weight:.12g}")
    element.append(Element("True") if node.parent is None else _predicate(tree.branches[node.id]))
    for value, share in zip(target_of(tree).classes, probabilities(tree, node), strict=True):
        figures = {"value": _text(value), "recordCount": f"{share * weight:.12g}", "probability": _text(share)}
        SubElement(element, "ScoreDistribution", figures)
    element.extend([_node(tree, tree.nodes[child]) for child in node.children])
    return element


def _predicate(condition: Condition) -> Element:
    """Comparing a missing value is neither true nor false, so only ``isMissing`` lets one through."""
    field = _text(condition.column)
    bounds = {"greaterThan": condition.above, "lessOrEqual": condition.up_to}
    tests = [_simple(field, operator, bound) for operator, bound in bounds.items() if bound is not None]
    if condition.allowed is not None:
        tests.append(_membership(field, condition.allowed, inside=True))
    if condition.excluded:
        tests.append(_membership(field, condition.excluded, inside=False))
    present = _joined("and", tests or [_simple(field, "isNotMissing")])
    if not condition.takes_missing:
        return present
    missing = _simple(field, "isMissing")
    return missing if condition.allowed == () else _joined("or", [present, missing])


def _membership(field: str, values: Sequence[Value], *, inside: bool) -> Element:
    if len(values) > 1 and all(isinstance(each, str) and _SAFE_IN_ARRAY.fullmatch(each) for each in values):
        predicate = Element("SimpleSetPredicate", field=field, booleanOperator="isIn" if inside else "isNotIn")
        SubElement(predicate, "Array", type="string", n=str(len(values))).text = " ".join(f'"{v}"' for v in values)
        return predicate
    tests = [_simple(field, "equal" if inside else "notEqual", value) for value in values]
    return _joined("or" if inside else "and", tests or [Element("False")])


def _simple(field: str, operator: str, value: Value | None = None) -> Element:
    compared = {} if value is None else {"value": _text(value)}
    return Element("SimplePredicate", {"field": field, "operator": operator} | compared)


def _joined(operator: str, predicates: list[Element]) -> Element:
    if len(predicates) == 1:
        return predicates[0]
    compound = Element("CompoundPredicate", booleanOperator=operator)
    compound.extend(predicates)
    return compound


def _text(value: Value) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float() if math.isinf(value):
            return "INF" if value > 0 else "-INF"
        case Decimal():
            return format(value, "f")
        case datetime():
            # PMML has no time zones, and an instant is held in UTC.
            return value.replace(tzinfo=None).isoformat()
        case date() | time():
            return value.isoformat()
    if _NOT_IN_XML.search(str(value)):
        raise InputError(f"PMML cannot hold {value!r}: XML does not allow one of its characters.")
    return str(value)
