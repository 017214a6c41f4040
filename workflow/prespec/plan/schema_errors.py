"""The schema's objections to keys and values, in a statistician's words."""

import re
from itertools import product
from typing import Any, get_args

from pydantic_core import ErrorDetails

from prespec.plan.keys import descriptions, fields, sections_in
from prespec.plan.schema.base import Keys, PlanSection
from prespec.plan.schema.data import DataSet, Join
from prespec.plan.schema.missing import Missing
from prespec.plan.schema.plan import Analysis, Method, Study
from prespec.plan.schema.variables import Filter, Variable
from prespec.plan.wording import listed, nearest, quoted, suggestion

_FORMS = {
    **dict.fromkeys(("int_type", "int_parsing", "int_parsing_size", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("tuple_type", "list_type"), "a list"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "keys and values"),
    "string_type": "text",
}
_BOUNDS = {
    "greater_than": "It must be above {gt:,.15g}.",
    "greater_than_equal": "It must be at least {ge:,.15g}.",
    "less_than": "It must be below {lt:,.15g}.",
    "less_than_equal": "It must be at most {le:,.15g}.",
    "too_short": "It needs at least {min_length:,}.",
    "too_long": "The limit is {max_length:,}.",
    "string_too_short": "It cannot be empty.",
    "string_too_long": "The limit is {max_length:,} characters.",
    "string_pattern_mismatch": "Use only unaccented letters, digits, - and _, starting with a letter or digit.",
    "missing": "It needs more items.",
}
# Other tools' names for our keys.
_SYNONYMS = {
    **dict.fromkeys(("covariates", "predictors", "formula", "adjust"), "terms"),
    **dict.fromkeys(("response", "event"), "outcome"),
    **dict.fromkeys(("knots", "rcs"), "spline"),
    **dict.fromkeys(("na", "na.strings", "na_values"), "missing"),
    "labels": "levels",
    "m": "imputations",
    "treatment": "exposure",
    "offset": "time",
    "file": "path",
    "alpha": "mix",
    "slentry": "enter",
    "slstay": "stay",
}
_MISSING_CODES = "Codes for a missing value are listed beside the data set's path, as in missing: [NA, -99]."
# Keys that other tools have, and what does their work here.
_INSTEAD: dict[tuple[type[PlanSection], str], str] = {
    **dict.fromkeys(product((Variable,), ("reference", "ref")), "The first of the levels is the reference."),
    **dict.fromkeys(product((DataSet, Join), ("sep", "separator", "delimiter")), "Separators are found unaided."),
    **dict.fromkeys(product((Filter,), ("exclude", "drop")), "State the rows to keep, as in keep: not (age < 16)."),
    (Variable, "missing"): _MISSING_CODES,
}


def unknown_key(section: type[PlanSection], key: str, value: Any) -> tuple[str, str | None]:
    """The message, and the key that was probably meant."""
    top_level = [*fields(Study), *fields(Method), "analyses"]
    known = top_level if section is Study else list(fields(section))
    opening = f"Unknown key {quoted(key)}."
    if (before_colon := key.partition(":")[0]) in known:
        return f"{opening} Put a space after the colon.", before_colon
    if instead := _INSTEAD.get((section, key)):
        return f"{opening} {instead}", "keep" if section is Filter else None
    if value is None and key.isdigit():
        return f"{opening} A comma ends the number before it: write 0.05, not 0,05, and 1000, not 1,000.", None
    if section is Analysis and key in top_level:
        return f"{opening} It is stated once, at the top level, and holds for every analysis.", None
    if homes := [name for name in fields(Method) if section in (Study, Analysis) and key in _keys_under(name)]:
        return f"{opening} It belongs under {listed(homes, 'or')}: check the indentation.", key
    if meant := _SYNONYMS[key] if _SYNONYMS.get(key) in known else nearest(key, known):
        return f"{opening} Did you mean {quoted(meant)}?", meant
    if key in top_level:
        return f"{opening} It belongs at the top level: check the indentation.", None
    if value is None and section is not Study:
        return f"{opening} If it is the end of a value that holds a comma, put that value in quotes.", None
    return f"{opening} The keys here are {listed(known)}.", None


def _keys_under(name: str) -> list[str]:
    return [key for section in sections_in(fields(Method)[name].annotation) for key in fields(section)]


def is_absent_key(error: ErrorDetails, at: Keys) -> bool:
    return error["type"] == "missing" and error["loc"][:-1] == at and isinstance(error["loc"][-1], str)


def absent_key(section: type[PlanSection], key: str) -> str:
    options = [option for option in get_args(fields(section)[key].annotation) if isinstance(option, str)]
    meaning = descriptions(section)[key].rstrip(".")
    advice = f"State {listed(options, 'or')}." if options else f"State it ({meaning[0].lower()}{meaning[1:]})."
    return f"The key {quoted(key)} is required. {advice}"


def choices(errors: list[ErrorDetails]) -> list[str]:
    expected = (error["ctx"]["expected"] for error in errors if error["type"] == "literal_error")
    return [choice for text in expected for choice in re.findall("'([^']*)'", text)]


def wrong_value(section: type[PlanSection], key: str | int, value: Any, errors: list[ErrorDetails]) -> str:
    """`section` is the one that the key holds, if it holds any, or else the one that it is in."""
    for error in errors:
        if error["type"] == "value_error":
            return str(error["ctx"]["error"])
        if error["type"] in _BOUNDS:
            whose = "The name is not allowed" if error["loc"][-1] == "[key]" else f"Found {_described(value)}"
            return f"{whose}. {_BOUNDS[error['type']].format_map(error.get('ctx', {}))}"
    forms = dict.fromkeys(_FORMS[error["type"]] for error in errors if error["type"] in _FORMS)
    options = [choice if len(choice) > 1 or choice.isalpha() else f'"{choice}"' for choice in choices(errors)]
    opening = f"Expected {listed([*options, *forms], 'or') or 'something else'}, but found {_described(value)}."
    if list(forms) == ["keys and values"]:
        return opening + _mapping_advice(section, key, value, errors[0]["type"] == "dict_type")
    return opening + _advice(value, list(forms), choices(errors))


def _described(value: Any) -> str:
    if isinstance(value, dict | list):
        return f"{'a list' if isinstance(value, list) else 'a mapping'} of {len(value):,}"
    return quoted(str(value))


def _mapping_advice(section: type[PlanSection], key: str | int, value: Any, by_name: bool) -> str:
    if section is Missing and isinstance(value, list):
        return f" {_MISSING_CODES}"
    if str(value).lower() in ("none", "null", "no", "false", "off"):
        return " To do without it, write null."
    if key in fields(section) and by_name:  # a mapping of plain values
        return " Write them as {NAME: value}."
    if key in fields(section):
        return f" It belongs under a name of its own, as in {{NAME: {{{key}: ...}}}}: check the indentation."
    first = max(fields(section), key=lambda name: fields(section)[name].is_required())
    example = f"{{{first}: ...}}"
    example = f"{{NAME: {example}}}" if by_name else example
    return f" Write them as {example}. The keys are {listed(fields(section))}."


def _advice(value: Any, forms: list[str], options: list[str]) -> str:
    if isinstance(value, dict) and "text" in forms:
        return " Put text that holds ': ' in quotes; a product is written without spaces, as age:smoke."
    if isinstance(value, dict) and forms == ["a list"]:
        return " Start each item with a dash and a space, or put the items in square brackets."
    if not isinstance(value, str):
        return ""
    if nearest(value, options):
        return suggestion(value, options)
    if "a number" in forms and re.fullmatch(r"-?\d+,\d+|[\d.]+ ?%", value):
        return " Write it with a decimal point, as in 0.05."
    if "a whole number" in forms and re.fullmatch(r"[\d, ]+", value):
        return " Write it without separators, as in 1000."
    return " Put the items in square brackets, with commas between them." if forms == ["a list"] else ""
