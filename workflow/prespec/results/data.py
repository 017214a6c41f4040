"""The data sets as they were read, and the rows of an analysis."""

from prespec.results.base import Check, Number, Result


class FileRead(Result):
    path: str
    format: str
    catalogue: str | None
    sheet: str | None
    key: str | None
    """The column by which it was joined."""
    rows: int
    columns: int
    records: str | None = None
    """For a file of records, the name of its data set."""


class DataSummary(Result):
    files: tuple[FileRead, ...]
    rows: int
    checks: tuple[Check, ...]
    tolerated: tuple[str, ...]
    """What had to be allowed for in reading."""


class DataResult(DataSummary):
    hashes: dict[str, str]
    """The SHA-256 of each file, by path; none for dummy data."""


class FilterStep(Result):
    keep: str
    reason: str | None
    removed: int
    missing: int
    """The rows that were also removed, because the condition could not be decided."""
    remaining: int


class ParticipantFlow(Result):
    read: int
    filters: tuple[FilterStep, ...]
    population: int
    without_record: int = 0
    """Those of the population who have none of the chosen records, and so have missing values."""
    incomplete: int
    analysed: int
    arms: dict[str, "ParticipantFlow"] = {}
    """The same within each level of the exposure. Those who lack it are in none."""
    rows: int | None = None
    """The rows analysed, where a participant may have several."""


class MissingCount(Result):
    """In the population, before incomplete rows are dropped."""

    variable: str
    missing: int
    share: float
    drops_row: bool


class LevelCount(Result):
    level: str
    n: int
    share: Number


class LevelsSummary(Result):
    n: int
    missing: int
    levels: tuple[LevelCount, ...]


class NumericSummary(Result):
    """The statistics are null where there are too few values to publish them."""

    n: int
    missing: int
    mean: Number
    sd: Number
    q1: Number
    median: Number
    q3: Number


class BaselineVariable(Result):
    variable: str
    summaries: tuple[LevelsSummary, ...] | tuple[NumericSummary, ...]
    """One for each group."""


class BaselineGroup(Result):
    level: str | None
    """Null for the last group, which is all the rows."""
    n: int


class BaselineTable(Result):
    by: str | None
    groups: tuple[BaselineGroup, ...]
    variables: tuple[BaselineVariable, ...]
    outcomes: tuple[BaselineVariable, ...]


class RowCounts(Result):
    flow: ParticipantFlow
    missing: tuple[MissingCount, ...]


class IntercurrentCount(Result):
    """Of one intercurrent event, in one arm of the population."""

    participants: int
    outcomes: int
    """Those after it that its strategy kept, set aside or replaced."""


class RowsSummary(RowCounts):
    baseline: BaselineTable
    intercurrent: dict[str, dict[str, IntercurrentCount]] = {}
    """By event, then arm."""
