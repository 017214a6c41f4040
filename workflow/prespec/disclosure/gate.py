"""The gate between what the statistics find and results.json, from which every published file is made.

Statistics put anything that is one participant's in a `Private` field. A list that could hold an entry for each
participant passes only if it is declared here, so one that a new method forgets to mark is still withheld.
"""

import re
from typing import Any

from prespec.disclosure import FEWEST_UNSOLVABLE, SMALLEST_GROUP
from prespec.disclosure.groups import FEWEST_FOR_EXTREMES, pooled_counts
from prespec.disclosure.names import Names
from prespec.files import Record, content_hash
from prespec.plan.parts import WITHOUT_DATA
from prespec.results.base import PRIVATE_KEY

# From the plan, the register or simulated data.
_WITHOUT_DATA = re.compile(rf"\.(\w+\.[^.]+\.plan|{'|'.join(WITHOUT_DATA)})")
LONG_LIST = 30  # of records or words; a list of numbers is long at the size of a group

# The ends of the paths of the long lists that may be published. No path holds a position in a list.
_DECLARED = re.compile(
    r"""\.(
    # Groups, grids and counts, made with `disclosure.groups`.
      groups\.(n|x|y|sd|original|low|high) | smooth\.(x|y|low|high) | ticks(\.time|\.at)?
    | kaplan_meier\.(curves|adjusted)\..+\.(time|survival|low|high|at_risk|censored)
    | (cumulative_incidence|mean_count)\.(curves|adjusted)\..+\.(time|value|low|high|at_risk|censored)
    | diagnostics\.curves\..+\.(x|y|low|high)
    | calibration\.(predicted|observed|ci_low|ci_high) | histogram\.(edges|counts) | overlap\..+
    | roc\.(false|true)_positive | decision\.(thresholds|model|treat_all) | baselines\.(times|cumulative_hazard)
    # An entry for each term, level, variable or centre.
    | terms(\..+)? | selected | not_comparable | heywood | inputs | levels | shares | labels | outcome_levels
    | variables | missing | summaries | groups | case_mix | comparisons | pairs | centres | baselines | filters
    | knots(\..+)? | spline | loadings\..+ | components\.(means|sds|weights\..+) | unseen_levels\..+
    | imputation\.(predictors|equations(\.(values|shares|equations))?) | covariance\.(names|matrix) | variance\.centre
    | by_hand\.(chart\.(predictors|totals|predictions)|example\.(points|prediction))
    # An entry for each step of a method.
    | checks | tolerated | decisions | candidates | details\..+ | moves | models | subsets | refits | grid
    | mixes | planned | reclassified
    | trace\.(chains|mean) | path\.(lambda|nonzero|standardised\..+) | cross_validation\.(deviance|se)
    )$""",
    re.VERBOSE,
)
# What 0.2.0 gave for single participants, or on grids that began at one.
_REDRAWN = re.compile(
    r"""\.(
      diagnostics\.(residuals | influence | proportional_hazards\.(plots|ticks) | curves\..+\.(x|y|low|high))
    | kaplan_meier\.curves\..+\.(time|survival|low|high|end) | instability\.individuals | weighting\.overlap
    | curves\.(roc | decision\.(thresholds|model|treat_all))
    | calibration\.(predicted|observed|ci_low|ci_high|histogram)
    | equation\.(baselines|prespec_model) | leave_out\.(refits|centres)\.\d+\.centre | baselines\.\d+\.stratum
    | imputation\.variables\..+\.(p5|q1|q3|p95)
    )(\.|$)""",
    re.VERBOSE,
)
TOO_FEW = f"withheld for fewer than {SMALLEST_GROUP} rows"
BY_SUBTRACTION = "withheld, since subtraction would give the errors of one or two rows"


def publishable(results: Record, names: Names) -> Record:
    """The results that may be submitted. `undeclared` gives the path of any list that was withheld unasked."""
    gate = _Gate(names)
    public: Record = gate.passed(results, "", {})
    return public | ({"undeclared": sorted(gate.undeclared)} if gate.undeclared else {})


def without_small_groups(results: Record) -> Record:
    """Results of 0.2.0, less the summaries of a few rows that are no longer published."""
    return dict(_Gate(Names({})).passed(results, "", {}))


def is_redrawn(path: str) -> bool:
    """Whether results of 0.2.0 hold at this dotted path something that is now published in another form."""
    return bool(_REDRAWN.search(path))


class _Gate:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.undeclared: set[str] = set()

    def passed(self, value: Any, path: str, plan: Record) -> Any:
        """`plan` is that of the analysis that holds the value."""
        if isinstance(value, str):
            return self.names.in_sentence(value)
        if not isinstance(value, dict | list) or _WITHOUT_DATA.fullmatch(path):
            return value
        if isinstance(value, dict):
            return self._record(value, path, value["plan"] if isinstance(value.get("plan"), dict) else plan)
        if _is_long(value) and not _DECLARED.search(path):
            self.undeclared.add(path[1:])
            return []
        if re.search(r"\.weighting\.overlap\.|\.calibration\.histogram\.counts$", path):
            return pooled_counts(value)
        return [self.passed(item, path, plan) for item in value]

    def _record(self, record: Record, path: str, plan: Record) -> Record:
        public = {key: self.passed(item, f"{path}.{key}", plan) for key, item in record.items() if key != PRIVATE_KEY}
        if path.endswith(".baselines.stratum"):
            return {variable: self.names.shown(variable, value) for variable, value in record.items()}
        if section := re.search(r"\.(sensitivity|validation)\.leave_out\.(refits|centres)$", path):
            public["centre"] = self.names.shown(plan[section[1]]["leave_out"], record["centre"])
            if record.get("left_out", SMALLEST_GROUP) < SMALLEST_GROUP:
                # Its difference from the whole fit is the influence of those few.
                return {"centre": public["centre"], "left_out": record["left_out"], "withheld": TOO_FEW}
        few = isinstance(record.get("n"), int) and 0 < record["n"] < SMALLEST_GROUP
        if few and "median" in record and "sd" in record:
            # These could be solved for so few values.
            return {key: item if key in ("n", "missing") else None for key, item in public.items()}
        if "q1" in record and "sd" in record and record.get("n", FEWEST_FOR_EXTREMES) < FEWEST_FOR_EXTREMES:
            return public | {"q1": None, "q3": None}  # five statistics would give five values
        if few and "time" in record and ".effects." in path:
            return public | {"time": None}  # the total follow-up of one row is its own
        if few and ".validation." in path:
            # A Brier score or a mean error in so few rows gives their predictions.
            return {key: _without_estimate(item) for key, item in public.items()}
        if re.search(r"\.validation\..*\.subgroups$", path) and "levels" in record:
            return public | {"levels": _without_complement(public["levels"], record["missing"])}
        if "prespec_model" in public and "sha256" in public:
            del public["sha256"]
            public["sha256"] = content_hash(public)
        return public


def _is_long(items: list[Any]) -> bool:
    numbers = sum(isinstance(item, int | float) for item in items)
    return numbers >= SMALLEST_GROUP or len(items) >= LONG_LIST


def complement(sizes: list[int], missing: int) -> int | None:
    """The position of the smallest part that would be shown, if the whole less all such parts is one or two rows."""
    shown = [size for size in sizes if size >= SMALLEST_GROUP]
    return sizes.index(min(shown)) if shown and 0 < missing + sum(sizes) - sum(shown) < FEWEST_UNSOLVABLE else None


def _without_complement(levels: list[Record], missing: int) -> list[Record]:
    """The whole's mean error, less those of the levels, is that of the rest."""
    other = complement([each["n"] for each in levels], missing)
    return [_without_estimate(each, BY_SUBTRACTION) if at == other else each for at, each in enumerate(levels)]


def _without_estimate(value: Any, why: str = TOO_FEW) -> Any:
    if not isinstance(value, dict):
        return value
    for key in ("estimate", "corrected"):
        if key in value:
            return {key: None, "undefined": why}
    return {key: _without_estimate(item, why) for key, item in value.items()}
