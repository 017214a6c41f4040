from prespec.report.blocks import CODE_WIDTH
from prespec.report.sections.raw_output import COEFFICIENTS, _columns
from prespec.results.estimates import Coefficient


def test_a_long_name_leaves_the_numbers_in_their_columns():
    found = Coefficient(estimate=-1.234567, se=0.1234567, ci_low=-1.476543, ci_high=-0.992591, p=1.5e-23)
    name = "treatment[an active drug, taken daily]:visit[the end of the first year]"
    heading, *lines = _columns("coefficient", {"age": found, name: found}, COEFFICIENTS)
    assert len(heading) == len(lines[0]) == len(lines[-1]) <= CODE_WIDTH
    assert lines[0].split()[-5:] == lines[-1].split()[-5:]
