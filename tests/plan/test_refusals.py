import pytest

ONE = "The plan has a problem:"
LOGISTIC = "family: logistic, outcome: low, "


def test_problems_of_every_kind_are_reported_together(refused):
    message = refused(
        "seed: 1.5\nseed: 2\npopulation: [{keep: smoke == 1}]\nmissing: {method: imput}",
        model=LOGISTIC + "exposre: smoke, terms: [age, lwtt], ties: efron",
        variable="kg: {type: continuous, from: lwt ^ 2}",
    )
    assert message.splitlines() == [
        "The plan has 8 problems:",
        "plan.yaml, line 19, variables.kg.from",
        "    In 'lwt ^ 2': '^' is not part of the expression language: write ** for a power.",
        "plan.yaml, line 20, model.exposre",
        "    Unknown key 'exposre'. Did you mean 'exposure'?",
        "plan.yaml, line 20, model.terms[2]",
        "    'lwtt' is not a declared variable. Did you mean 'lwt'?",
        "plan.yaml, line 20, model.ties",
        "    `ties` applies only to cox and fine_gray models, and this one is logistic. Remove it.",
        "plan.yaml, line 21, seed",
        "    Expected a whole number, but found '1.5'.",
        "plan.yaml, line 22, seed",
        "    The key 'seed' is repeated: it is first stated on line 21. Keep one.",
        "plan.yaml, line 23, population[1].keep",
        "    In 'smoke == 1': 'smoke' has no label '1'. Compare by label, not by the file's code: write 'Yes'.",
        "plan.yaml, line 24, missing.method",
        "    Expected complete_case, impute or conditional_mean, but found 'imput'. Did you mean 'impute'?",
    ]


@pytest.mark.parametrize("mistake", ["terms: [agee]", "exposre: smoke", "ties: efron", "terms: [site]", "terms: age"])
def test_an_inherited_problem_is_said_once(refused, mistake):
    variations = ", ".join(f"{{id: v{number}, role: sensitivity, model: {{cluster: site}}}}" for number in range(10))
    assert refused(f"analyses: [{variations}]", model=LOGISTIC + mistake).startswith(ONE + "\nplan.yaml, line 20")


def test_a_problem_that_a_variation_causes_points_to_both_lines(refused):
    message = refused("analyses: [{id: a, role: secondary, model: {family: linear}}]")
    assert "line 21, analyses[1].model.outcome" in message
    assert "inherits it from line 20" in message


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("outcome: low", "'family' is required. State linear, logistic"),
        ("famly: logistic, outcome: low", "Did you mean 'family'?"),
        ("family: logistic", "needs an outcome"),
        ("family: logistic, outcome: age", "or the family to linear"),
        ("family: ordinal, outcome: visits", "needs a categorical outcome"),
        ("family: poisson, outcome: age", "needs a count or binary outcome"),
        ("family: cox, outcome: low", "needs `time`"),
        ("family: cox, outcome: low, time: seen", "Time is a duration"),
        ("family: cox, outcome: low, time: age, terms: [age]", "is the follow-up time"),
        ("family: cox, outcome: low, time: age, terms: [race], strata: [race]", "defines the strata"),
        ("family: cox, outcome: low, time: age, strata: race", "square brackets"),
        ("family: linear, outcome: age, on_separation: firth", "applies only to logistic"),
        (LOGISTIC + "time: age", "applies only to poisson, negative_binomial, cox and fine_gray"),
        ("family: linear, outcome: age, strata: [race]", "applies only to cox"),
        (LOGISTIC + "cluster: site, standard_errors: model", "always robust"),
        (LOGISTIC + "cluster: site, on_separation: firth", "rest on the likelihood"),
        (LOGISTIC + "covariates: [age]", "Did you mean 'terms'?"),
        (LOGISTIC + "terms: [age, age]", "listed already"),
        (LOGISTIC + "terms: [age, lwt, age:lwt, lwt:age]", "listed already, as age:lwt"),
        (LOGISTIC + "terms: [age, age:age]", "degree: 2"),
        (LOGISTIC + "terms: [age, age:race]", "Add race to the terms"),
        (LOGISTIC + "terms: [age, lwt, race, age:lwt, age:lwt:race]", "Add age:race and lwt:race"),
        (LOGISTIC + "terms: [age * race]", "no formula language"),
        (LOGISTIC + "terms: [age: race]", "without spaces"),
        (LOGISTIC + "terms: [age, '']", "lacks a variable's name"),
        (LOGISTIC + "terms: [age], shape: {spline: 3}", "under a name of its own"),
        (LOGISTIC + "cluster: subject", "Declare it under variables"),
        (LOGISTIC + "terms: [low]", "is the outcome"),
        (LOGISTIC + "terms: [born]", "is a date"),
        (LOGISTIC + "exposure: site", "is text"),
        (LOGISTIC + "terms: [age], shape: {lwt: {degree: 2}}", "not in the model"),
        (LOGISTIC + "terms: [race], shape: {race: {degree: 2}}", "Only continuous and count"),
        (LOGISTIC + "terms: [age], shape: {age: {degree: 13}}", "at most 12"),
        (LOGISTIC + "terms: [age], shape: {age: {spline: 2}}", "at least 3"),
        (LOGISTIC + "terms: [age], shape: {age: {spline: many}}", "a whole number or a list"),
        (LOGISTIC + "terms: [age], shape: {age: {spline: [1, 3, 3]}}", "increasing"),
        (LOGISTIC + "terms: [age], shape: {age: {spline: 3, degree: 2}}", "either a spline or a degree"),
        (LOGISTIC + "terms: [race], expected_signs: {race: positive}", "race[black] and race[other]"),
    ],
)
def test_a_mistake_in_the_model(refused, model, said):
    message = refused(model=model)
    assert message.startswith(ONE + "\nplan.yaml, line 20")
    assert said in message


@pytest.mark.parametrize(
    ("variable", "said"),
    [
        ("x: continuous", "Write them as {type: ...}"),
        ("x: {type: binary, levels: [0: No, 1: Yes]}", "{0: No, 1: Yes}"),
        ("x: {type: binary, levels: []}", "not 0"),
        ("x: {type:count}", "space after the colon"),
        ("x: {type: categorical}", "two or more levels"),
        ("x: {type: binary, levels: [a, b, c]}", "not 3"),
        ("x: {type: count, levels: [a, b]}", "not count"),
        ("x: {type: categorical, levels: [a, a]}", "listed twice"),
        ("x: {type: categorical, levels: {1: a, 2: a}}", "Two levels have the label 'a'"),
        ("x: {type: categorical, levels: {1: a, b, 2: c}}", "holds a comma"),
        ("x: {type: continuous, range: [5, 1]}", "[least, greatest]"),
        ("x: {type: continuous, range: [5]}", "more items"),
        ("x: {type: continuous, range: [0, .inf]}", "Expected a number"),
        ("x: {type: text, range: [1, 5]}", "not text"),
        ("x: {type: date, format: DD/MM/YY}", "YYYY"),
        ("x: {type: count, format: DD/MM/YYYY}", "only to a date"),
        ("x: {type: count, column: y, from: age}", "not both"),
        ("x: {type: count, from: min(age, 5)}", "put that value in quotes"),
        ("x: {type: count, from: y}\n  y: {type: count, from: x}", "derived from itself"),
        ("intercept: {type: count}", "reserved"),
        ("x^2: {type: count}", "coefficients are named"),
    ],
)
def test_a_mistake_in_a_variable(refused, variable, said):
    message = refused(variable=variable)
    assert message.startswith(ONE + "\nplan.yaml, line 19")
    assert said in message


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        ("exposure: smoke", "belongs under model"),
        ("stability: no", "write null"),
        ("selection: stepwise", "Write them as {method: ...}"),
        ("missing: [NA, -99]", "beside the data set's path"),
        ("penalty: {mix: 0,5}", "write 0.05, not 0,05"),
        ("population: {keep: age > 16}", "with a dash"),
        ("population: [{exclude: age < 16}]", "the rows to keep"),
        ("authors: [{nmae: x}]", "name, role and affiliation"),
        ("population: [{reason: Adults}]", "'keep' is required"),
        ("analyses: {id: a}", "Expected a list"),
        ("analyses: [a]", "An analysis has an id"),
        ("analyses: [{id: a}]", "'role' is required"),
        ("analyses: [{id: ../a, role: secondary}]", "letters, digits"),
        ("analyses: [{id: Primary, role: secondary}]", "reserved"),
        ("analyses: [{id: a-as-registered, role: secondary}]", "reserved"),
        ("analyses: [{id: a, role: secondary}, {id: A, role: secondary}]", "letter case"),
        ("analyses: [{id: a, role: secondary, seed: 2}]", "stated once"),
        ("analyses: [{id: a, role: secondary, model: {ties: efron}}]", "only to cox"),
        ("analyses: [{id: a, role: secondary, model: {exposre: null}}]", "Did you mean 'exposure'?"),
    ],
)
def test_a_mistake_elsewhere(refused, rest, said):
    message = refused(rest)
    assert message.startswith(ONE + "\nplan.yaml, line 21")
    assert said in message


@pytest.mark.parametrize("use", ["outcome: pc1", "outcome: visits, cluster: pc1"])
def test_a_score_is_only_a_predictor(refused, use):
    components = "components: {pc: {variables: [age, lwt], keep: 2}}"
    assert "pc1 is learnt with the model" in refused(components, model=f"family: linear, {use}, terms: [pc2]")


def test_removing_a_misspelt_shape_is_not_silently_ignored(refused):
    rest = "analyses: [{id: a, role: secondary, model: {shape: {agee: null}}}]"
    assert "Did you mean 'age'?" in refused(rest, model=LOGISTIC + "terms: [age], shape: {age: {degree: 2}}")


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ("", "one data set, study"),
        (", role: external, variables: {low: {type: count}}", "as binary"),
        (", role: external, variables: {low: {type: binary, levels: [1, 0]}}", "same order: 0 and 1"),
        (", role: external, variables: {low: {type: binary, levels: [0, 2]}}", "not fitted to: '2'"),
        (", role: external, variables: {age: {type: continuous, from: months}}", "data.other.variables.age.from"),
    ],
)
def test_a_mistake_in_a_second_data_set(refused, other, said):
    assert said in refused(data=f"\n  other: {{path: b.csv{other}}}")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("prespec: 1", "prespec: 2\nnovelty: 1", "upgrade prespec"),
        ("title: Smoking and birth weight", "title:", "'title' is required"),
        ("variables:", "varaibles:", "Did you mean 'variables'?"),
        ("model:", "modle:", "Did you mean 'model'?"),
        ("age: {type: continuous}", "age: {type: numeric}", "Expected continuous, count"),
        ("data:\n  study: {path: birthwt.csv}", "", "needs data"),
    ],
)
def test_a_mistake_has_no_echoes(written, refusal_of, old, new, said):
    message = refusal_of(written("population: [{keep: age > 16}]").replace(old, new))
    assert message.startswith(ONE)
    assert said in message


def test_an_event_that_ends_its_person_time_is_fitted_but_not_validated(loaded, refused):
    model = "family: poisson, outcome: {}, time: lwt, terms: [age]"
    assert "Use `family: cox`" in refused(model=model.format("low"), intent="prediction")
    assert loaded(model=model.format("low")).top_level.validation is None
    assert loaded(model=model.format("visits"), intent="prediction").top_level.validation
