"""The versions of a plan, each kept whole."""

from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from prespec.errors import Refusal
from prespec.files import Record, content_hash
from prespec.plan.load import PlanFile
from prespec.plan.migrations import stored_plan
from prespec.plan.schema.plan import Plan


@dataclass(frozen=True)
class Version:
    """A `register` or `amend` entry."""

    entry: Record

    @property
    def number(self) -> int:
        return int(self.entry["version"])

    @property
    def sequence(self) -> int:
        return int(self.entry["sequence"])

    @cached_property
    def plan(self) -> Plan:
        """As resolved at the time; keys that the format has gained since name the methods of that time."""
        try:
            return stored_plan(self.entry["resolved"])
        except ValidationError as error:
            raise Refusal(
                f"Version {self.number} of plan {self.entry['plan']} was recorded by prespec {self.entry['software']}, "
                "and holds options that this release does not know. Install that release or a later one."
            ) from error

    def is_written_in(self, plan_file: PlanFile) -> bool:
        """Comments, layout, defaults written out and a later release's defaults are no edit."""
        return (
            plan_file.text.splitlines() == self.entry["text"].splitlines()
            or plan_file.stated == self.entry["stated"]
            or plan_file.plan == self.plan
        )


def plan_hash(plan: Plan) -> str:
    return content_hash(plan.model_dump(mode="json"))


def kept_whole(plan_file: PlanFile, number: int) -> Record:
    return {
        "version": number,
        "plan_hash": plan_hash(plan_file.plan),
        "text": plan_file.text,
        "stated": plan_file.stated,
        "resolved": plan_file.plan.model_dump(mode="json"),
    }
