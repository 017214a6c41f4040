"""Recomputing a validation that 0.2.0 reported fails only for numbers that should still agree."""

from prespec.register.verify.numbers import compare


def results(release, c, r2, tau, **details):
    pooled = {"c_index": {"estimate": c, "tau": tau} | details, "r2": {"estimate": r2}}
    record = {"software": {"prespec": release}, "analyses": {"primary": {"validation": {"leave_out": pooled}}}}
    return record | ({"history": {} if release == "0.2.0" else {"earlier_results": []}})


def test_a_corrected_r2_is_noted_and_any_other_difference_fails():
    old = results("0.2.0", 0.7, 0.08, 4e-9, resamples=200)
    findings = compare(old, results("0.3.0", 0.7, 0.07, 0.0))
    assert findings[0].outcome == "ok"
    assert any("leave_out.r2" in each.text for each in findings)
    assert compare(old, results("0.3.0", 0.71, 0.08, 0.0))[0].outcome != "ok"
    assert compare(results("0.3.0", 0.7, 0.08, 0.0), results("0.3.0", 0.7, 0.07, 0.0))[0].outcome != "ok"


def test_a_flow_that_counted_the_rows_of_a_long_file_still_agrees():
    def flow(release, read, analysed):
        rows = {"rows": {"flow": {"read": read, "analysed": analysed}}}
        return results(release, 0, 0, 0) | {"data": {"study": {"rows": 90}}, "analyses": {"primary": rows}}

    assert compare(flow("0.2.0", 90, 28), flow("0.3.0", 30, 28))[0].outcome == "ok"
    assert compare(flow("0.2.0", 90, 29), flow("0.3.0", 30, 28))[0].outcome != "ok"
    assert compare(flow("0.2.0", 80, 28), flow("0.3.0", 90, 28))[0].outcome != "ok"
