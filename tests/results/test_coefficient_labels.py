from prespec.plan.schema.model import Shape
from prespec.plan.schema.variables import Level, Variable
from prespec.plan.terms import coefficient_names
from prespec.results.labels import LevelColumn, LinearColumn, PowerColumn, SplineColumn, coefficient_label


def factor(type, *labels):
    return Variable(type=type, levels=tuple(Level(value=str(at), label=label) for at, label in enumerate(labels)))


VARIABLES = {"site": factor("categorical", "a", "b", "b]:x^2"), "smoke": factor("binary", "No", "Yes")}
SHAPE = {"age": Shape(spline=3), "dose": Shape(degree=2)}


def labels(term):
    return [coefficient_label(name, VARIABLES, SHAPE, {}) for name in coefficient_names(term, VARIABLES, SHAPE)]


def test_each_name_gives_the_columns_that_made_it():
    ages = LinearColumn("age", of_curve=True), SplineColumn("age", 2)
    sites = LevelColumn("site", "b", "a"), LevelColumn("site", "b]:x^2", "a")
    assert labels("site:age") == [(site, age) for site in sites for age in ages]
    assert labels("dose:smoke")[1] == (PowerColumn("dose", 2), LevelColumn("smoke", "Yes", "No"))
    assert labels("score1") == [(LinearColumn("score1", of_curve=False),)]
    assert labels("intercept") == [()]


def test_an_empty_level_is_not_the_reference_and_a_renamed_one_is_still_read():
    assert coefficient_label("site[old]", VARIABLES, {}, {"site": ["a"]}) == (LevelColumn("site", "old", "b"),)
