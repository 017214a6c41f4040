"""Data, hypotheses and words that change after the results could have been known."""

import re

import pytest

from bare_results import bare_analysis, bare_effects, bare_frame
from prespec.analysis.assemble import assemble
from prespec.cli.verify import verify
from prespec.disclosure.earlier import without_near
from prespec.files import file_hash, read_json, write_json
from prespec.register.conclusions import are_stale
from prespec.register.estimates import main_numbers
from prespec.register.exact_estimates import with_exact_estimates
from prespec.register.timeline import Timeline
from prespec.register.verify.numbers import compare
from prespec.report.context import Report
from prespec.report.sections import history, objectives
from prespec.results.storage import load_results

TESTS = """\
effects: {method: conditional}
inference: {sides: less, margin: {value: 1.5, measure: odds_ratio, contrast: [Yes, No]}}
multiplicity:
  method: bonferroni
  hypotheses: [{id: smoking, against: margin}, {id: crude, analysis: crude, against: no_effect}]
analyses:"""
ESTIMAND = """\
estimand: {population: Mothers, treatment: Smoking, variable: Low weight, intercurrent_events: None, summary: Odds}
intent:"""


def remove_rows(study):
    study.data.write_text("".join(study.data.read_text().splitlines(keepends=True)[:-20]))
    return study.lock("Twenty were ineligible")


def report_of(study):
    results = load_results(study.publish().folder / "results.json")
    return Report(results.replace(analyses={}), study.entries)


def test_locking_again_after_a_run_keeps_the_first_results(locked):
    first = file_hash(locked.publish().folder / "results.json")
    assessment = remove_rows(locked).assessment
    assert (assessment.status, set(assessment.analysis_status.values())) == ("amended", {"amended"})
    (earlier,) = assessment.history.earlier_results
    assert (earlier.results_hash, earlier.analyses["primary"].n) == (first, 189)
    assert "n = 189" in repr(history.section(report_of(locked)))
    verify(locked.publish().folder)


def test_putting_the_data_back_restores_the_analyses_but_not_the_plans_status(locked):
    assessment = remove_rows(locked.look()).bring("birthwt", "births.csv").lock("They were eligible").assessment
    assert (assessment.status, set(assessment.analysis_status.values())) == ("amended", {"prespecified"})


@pytest.mark.parametrize("access", [lambda study: study.unblind(), lambda study: study.another("peek").look()])
def test_any_sight_of_the_results_makes_a_second_lock_an_amendment(locked, access):
    access(locked)
    assert remove_rows(locked).assessment.status == "amended"


def test_conclusions_are_stale_from_a_change_of_numbers_until_they_are_revised(locked):
    def is_stale():
        locked.publish()
        return are_stale(file.read_text(), Timeline(locked.entries, "smoking"))

    file = locked.path.with_suffix(".conclusions.txt")
    locked.publish()
    file.write_text("Smoking doubles the odds.")
    locked.edit("title: Smoking", "title: Tobacco").amend()
    assert not is_stale()
    remove_rows(locked)
    assert is_stale()
    locked.edit("title: Tobacco", "title: Smoking").amend()
    assert is_stale()
    file.write_text("Smoking raises the odds.")
    assert not is_stale()


def odds_ratio(estimate):
    found = {"estimate": estimate, "se": 0.3, "ci_low": estimate - 0.588, "ci_high": estimate + 0.588, "p": 0.0123}
    return {"coefficients": {"smoke": found}, "events": 59}


def test_a_change_that_the_registers_rounding_hides_still_makes_conclusions_stale(locked):
    locked.publish(**odds_ratio(0.7012))
    locked.path.with_suffix(".conclusions.txt").write_text(text := "Smoking doubles the odds.")
    locked.edit("title: Smoking", "title: Tobacco").amend().publish(**odds_ratio(0.7012))
    assert not are_stale(text, Timeline(locked.entries, "smoking"))
    locked.edit("title: Tobacco", "title: Smoking").amend().publish(**odds_ratio(0.7013))
    assert are_stale(text, Timeline(locked.entries, "smoking"))


@pytest.mark.parametrize(
    ("n", "events", "now", "is_exact"),
    [
        (169, 59, 0.75, True),
        (188, 58, 0.75, False),
        (189, 58, 0.75, False),
        (189, 56, 0.75, True),
        (189, 59, 1.7, True),
        (189, 59, 0.7012, True),
    ],
)
def test_the_first_estimate_is_exact_only_where_subtraction_gives_nobodys_values(locked, n, events, now, is_exact):
    first = main_numbers(load_results(locked.publish(**odds_ratio(0.7012)).folder / "results.json"))["primary"]
    history = with_exact_estimates(remove_rows(locked).assessment.history, locked.folder)
    present = first.replace(n=n, events=events, coefficients={"smoke": first.estimates[0].replace(estimate=now)})
    model = locked.assessment.plan.top_level.model
    shown = without_near(history, {"primary": present}, {"primary": model}).earlier_results[0].analyses["primary"]
    assert (shown.estimates[0].estimate, shown.estimates[0].p) == ((0.7012, 0.0123) if is_exact else (0.8, None))
    assert not re.search(r"0\.7012|0\.0123", (locked.folder / "register.jsonl").read_text())


def test_exact_estimates_that_were_edited_give_way_to_the_registers(locked):
    locked.publish(**odds_ratio(0.7012))
    for file in locked.folder.parent.rglob("register.estimates"):
        file.write_text(file.read_text().replace("0.0123", "0.2123"))
    (earlier,) = with_exact_estimates(remove_rows(locked).assessment.history, locked.folder).earlier_results
    assert earlier.analyses["primary"].estimates[0].estimate == 0.8
    assert "not found in register.estimates" in repr(history.section(report_of(locked)))


def families(study, p_values):
    assessment = study.assessment
    statuses = assessment.analysis_status | {original.key: original.status for original in assessment.originals}
    analyses = {}
    for key, status in statuses.items():
        effects = bare_effects("Yes - No", p_values.get(key), non_inferiority={"p": p_values.get(key)})
        analyses[key] = bare_analysis(assessment.plan.analyses[0], status=status, effects=effects).to_json()
    frame = {"plan": {"resolved": assessment.plan.model_dump(mode="json")}, "history": assessment.history.to_json()}
    results = assemble(bare_frame(frame) | {"analyses": analyses}, []).to_json()
    return {
        key: (family["status"], family["hypotheses"]["smoking"]["p_adjusted"])
        for key, family in results.items()
        if key.startswith("multiplicity")
    }


def test_the_registered_family_is_decided_by_the_registered_analyses(study):
    study.edit("analyses:", TESTS).register().lock().look().edit("[age, kg]", "[age]").amend()
    p_values = {"primary": 0.01, "primary-as-registered": 0.2, "crude": 0.3}
    assert families(study, p_values) == {
        "multiplicity": ("prespecified", 0.4),
        "multiplicity_post_hoc": ("post_hoc", 0.02),
    }


def test_a_family_added_after_the_lock_is_post_hoc(study):
    study.edit("analyses:", TESTS[: TESTS.index("multiplicity")] + "analyses:").register().lock()
    study.edit("analyses:", TESTS[TESTS.index("multiplicity") :]).amend()
    assert families(study, {"primary": 0.01}) == {"multiplicity": ("post_hoc", 0.02)}


def test_rewording_a_label_that_a_margin_or_hypothesis_names_changes_nothing(study):
    assessment = study.edit("analyses:", TESTS).register().lock().edit("Yes", "Smoker").amend().assessment
    assert set(assessment.analysis_status.values()) == {"prespecified"}
    assert (assessment.history.post_hoc_sections, assessment.history.registered_multiplicity) == ((), None)


def test_labels_swapped_under_other_capitals_are_still_swapped(locked):
    assert (
        locked.edit("{0: No, 1: Yes}", "{0: 'YES', 1: 'no'}").amend().assessment.analysis_status["crude"] == "post_hoc"
    )


def test_a_tables_note_gives_the_registered_label_and_population(locked):
    report = report_of(locked.edit("{0: No, 1: Yes}", "{0: Smoker, 1: Never}").edit("Aged 16 or over", "All").amend())
    note = report.note(report.primary)
    assert "“Smoker” was registered as “No”" in note
    assert "All, registered as “Aged 16 or over”" in note
    assert report.results.history.post_hoc_sections == ("estimand",)


def test_a_rewritten_estimand_is_post_hoc_and_the_registered_one_is_shown(study):
    study.edit("intent:", ESTIMAND).register().lock().look().edit("population: Mothers", "population: All").amend()
    report = report_of(study)
    assert report.results.history.post_hoc_sections == ("estimand",)
    assert "Mothers" in repr(objectives.estimand(report))


def test_a_folder_of_0_2_whose_data_were_locked_again_verifies_with_a_note(locked, rewrite, capsys):
    output = remove_rows(locked.look()).publish()
    results = read_json(output.folder / "results.json")
    del results["history"]["earlier_results"]
    for each in (results, *results["analyses"].values()):
        each["status"] = "prespecified"
    write_json(output.folder / "results.json", results)

    def as_0_2_wrote_it(entries):
        sha256 = file_hash(output.folder / "results.json")
        entries[-2].update(status="prespecified", results_hash=sha256)
        entries[-1].update(status="prespecified", hashes=entries[-1]["hashes"] | {"results.json": sha256})

    rewrite(output.folder / "register.jsonl", as_0_2_wrote_it)
    verify(output.sealed().folder)
    assert "the register makes it amended" in capsys.readouterr().out


def test_the_estimates_of_0_2_are_compared_though_its_statuses_are_not():
    old = {"history": {}, "status": "prespecified", "analyses": {"primary": {"p": 0.03}}}
    new = {"history": {"earlier_results": []}, "status": "amended", "analyses": {"primary": {"p": 0.03}}}
    assert compare(old, new)[0].outcome == "ok"
    assert compare(old, new | {"analyses": {"primary": {"p": 0.04}}})[0].outcome == "FAILED"
