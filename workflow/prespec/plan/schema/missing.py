"""The handling of missing values."""

from typing import Literal

from prespec.plan.schema.base import Section


class Missing(Section):
    method: Literal["complete_case", "impute"] = "complete_case"
    imputations: int | None = None
    auxiliary: tuple[str, ...] = ()

    def variables_used(self) -> tuple[str, ...]:
        return self.auxiliary
