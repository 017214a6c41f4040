"""The kinds of entry in the register. Each keeps its line as it was read, since that is what its hash covers."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, PlainSerializer, PlainValidator, ValidationError

from prespec.errors import Refusal
from prespec.files import Record, content_hash
from prespec.plan.load import PlanFile
from prespec.plan.migrations import stored_plan
from prespec.plan.schema.plan import Plan
from prespec.results.base import PlanStatus
from prespec.results.history import EarlierAnalysis, Look, PlanChange

UNKNOWN_TIME = "unknown"
DATA_ACCESS = {"lock": "locked", "run": "analysed", "unblind": "unblinded", "look": "looked at"}
SIGHTS = ("run", "look", "unblind")
"""The accesses after which results could be known."""


class RecordedFile(BaseModel):
    """A data file. A format catalogue holds no data, so it has no `reading` or `fingerprint`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    path: str
    sha256: str
    reading: dict[str, JsonValue] | None = None
    """The options that decide which cells it is read as."""
    lookup: bool | None = None
    """Of a joined file, whether it describes sites or the like."""
    fingerprint: str = ""


class FileComparison(BaseModel):
    """Of a locked file with an earlier one, by their hashes, in the columns that one version of a plan reads."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    plan_hash: str
    earlier: str
    locked: str
    is_same: bool
    columns: tuple[str, ...]
    """Those of the earlier file that were seen, as the entry of the sight gives them."""
    had_outcomes: bool
    """Whether these held an outcome of that plan."""


class Entry(BaseModel):
    """Only the fields that were given are written. The register adds the number, time, name and hashes."""

    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)

    sequence: int = 0
    time: str = UNKNOWN_TIME
    who: str = "unknown"
    action: str
    plan_id: str | None = Field(None, validation_alias="plan", serialization_alias="plan")
    reason: str | None = None
    software: str | None = None
    previous: str | None = None
    hash: str = ""
    files: tuple[RecordedFile, ...] = ()
    """Those that were seen."""
    same_people: tuple[tuple[str, str], ...] = ()
    """The hashes of a new file and of a known one that it overlaps."""
    blind_to: tuple[str, ...] = ()
    """Of a blind lock or run, the columns of the allocation, which none of the files has."""
    columns: tuple[str, ...] = ()
    """Of a run, the heading keys of the columns that its plan names. Any other sight is of them all."""
    unlocked: dict[str, str] = {}
    """Of a sight, the hashes of other files that registered plans had yet to lock, by path."""
    comparisons: tuple[FileComparison, ...] = ()

    stored: Record = Field({}, exclude=True, repr=False)
    merged_by: int | None = Field(None, exclude=True)
    """The number of the merge that brought it from another register."""
    merged_at: float | None = Field(None, exclude=True)

    @property
    def position(self) -> float:
        """In the course of events, where a merged entry lies between two whole numbers."""
        return self.sequence if self.merged_at is None else self.merged_at

    @property
    def line_number(self) -> int:
        return self.merged_by or self.sequence

    def holds(self, file: RecordedFile) -> bool:
        return any(each.sha256 == file.sha256 for each in self.files)

    @property
    def is_intact(self) -> bool:
        return self.hash == entry_hash(self.stored)


AnyEntry = TypeVar("AnyEntry", bound=Entry)


class VersionEntry(Entry):
    """A version of a plan, kept whole."""

    action: Literal["register", "amend"]
    version: int
    plan_hash: str
    text: str
    stated: JsonValue
    resolved: Record
    changes: tuple[PlanChange, ...] = ()

    @cached_property
    def plan(self) -> Plan:
        """As resolved at the time; keys that the format has gained since name the methods of that time."""
        try:
            return stored_plan(self.resolved)
        except ValidationError as error:
            raise Refusal(
                f"Version {self.version} of plan {self.plan_id} was recorded by prespec {self.software}, "
                "and holds options that this release does not know. Install that release or a later one."
            ) from error

    def is_written_in(self, plan_file: PlanFile) -> bool:
        """Comments, layout, defaults written out and a later release's defaults are no edit."""
        return (
            plan_file.text.splitlines() == self.text.splitlines()
            or plan_file.stated == self.stated
            or plan_file.plan == self.plan
        )


class LockEntry(Entry):
    action: Literal["lock"] = "lock"
    look: Look | None = None
    """Where it opens a look of a trial with interim analyses."""
    estimates: dict[str, dict[str, EarlierAnalysis]] = {}
    """By the hash of their results, those of runs by 0.2.0, whose own entries have none."""

    @property
    def predates_comparisons(self) -> bool:
        """Locks have had that key since 0.3.1, even if it is empty."""
        return "comparisons" not in self.model_fields_set


class LookEntry(Entry):
    """Data that were read under no plan."""

    action: Literal["look"] = "look"


class UnblindEntry(Entry):
    action: Literal["unblind"] = "unblind"
    paths: tuple[str, ...]
    revealed_by: tuple[str, ...] | None = None
    """The columns of the blind data that told the arms apart; absent if the allocation had not come."""


class RunEntry(Entry):
    """The start of a run. The entries of its results and documents name it by the same fields."""

    action: Literal["run", "results", "documents"] = "run"
    version: int | None
    plan_hash: str
    status: PlanStatus
    data_hashes: dict[str, str]


class ResultsEntry(RunEntry):
    action: Literal["results"] = "results"
    results_hash: str
    analyses: dict[str, EarlierAnalysis] | None = None
    same_as: str | None = None
    """The hash of this plan's last results, if their exact numbers were the same."""
    conclusions: str | None = None
    """The hash of any that were written before these results."""


class DocumentsEntry(RunEntry):
    action: Literal["documents"] = "documents"
    hashes: dict[str, str]


class AttestationEntry(Entry):
    covers: int
    """The number of the last entry that it vouches for."""


class TimestampEntry(AttestationEntry):
    action: Literal["timestamp"] = "timestamp"
    token_time: str
    token: str


class SignatureEntry(AttestationEntry):
    action: Literal["signature"] = "signature"
    signer: str
    signature: str


def parse_entry(stored: Record) -> Entry:
    """Raises ValueError, TypeError or KeyError if it is not one."""
    own = {"stored": stored, "merged_by": None, "merged_at": None}
    return _KINDS[stored["action"]].model_validate(stored | own)


StoredEntry = Annotated[
    Entry,
    PlainValidator(lambda value: value if isinstance(value, Entry) else parse_entry(value)),
    PlainSerializer(lambda entry: entry.stored),
]
"""An entry inside other JSON, which is written just as it was read."""


class MergeEntry(Entry):
    action: Literal["merge"] = "merge"
    entries: tuple[StoredEntry, ...]


_KINDS: dict[str, type[Entry]] = {
    "register": VersionEntry,
    "amend": VersionEntry,
    "lock": LockEntry,
    "look": LookEntry,
    "unblind": UnblindEntry,
    "run": RunEntry,
    "results": ResultsEntry,
    "documents": DocumentsEntry,
    "timestamp": TimestampEntry,
    "signature": SignatureEntry,
    "merge": MergeEntry,
}


def entry_hash(stored: Record) -> str:
    return content_hash({key: value for key, value in stored.items() if key != "hash"})


def plan_hash(plan: Plan) -> str:
    return content_hash(plan.model_dump(mode="json"))


def every_entry(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Those inside merges too. A merge lists the entries of any merge within it, so one level is enough."""
    for entry in entries:
        if isinstance(entry, MergeEntry):
            yield from entry.entries
        yield entry
