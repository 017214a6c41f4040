"""Data sets and their files."""

from typing import Literal

from pydantic import Field

from prespec.plan.schema.base import Section
from prespec.plan.schema.variables import Filter, Variable


class Source(Section):
    path: str
    """Relative to the plan."""
    missing: tuple[str, ...] = ("", "NA", ".")
    """The codes that mean a missing value."""
    sheet: str | None = None
    encoding: str | None = None
    catalogue: str | None = None
    """The SAS format catalogue (.sas7bcat) that holds the value labels."""


class Join(Source):
    key: str
    """The column that both files share; it must be unique in this one."""


class DataSet(Source):
    id: str | None = None
    """The column that identifies a subject; it must be unique after `population`."""
    role: Literal["development", "external"] = "development"
    join: tuple[Join, ...] = ()
    """Subject-level files that add columns to this one."""
    variables: dict[str, Variable] = Field(default_factory=dict)
    """Add to or replace the plan's variables, for this file."""
    population: tuple[Filter, ...] | None = None
    """Replaces the analysis's filters, for an external data set."""

    @property
    def paths(self) -> tuple[str, ...]:
        """Every file that is read, and so hashed and locked."""
        return tuple(path for source in (self, *self.join) for path in (source.path, source.catalogue) if path)
