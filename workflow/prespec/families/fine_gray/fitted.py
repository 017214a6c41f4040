"""A fitted Fine-Gray model."""

from functools import cached_property

from prespec.estimation.correction import Correction
from prespec.families.cox.fitted import FittedCox


class FittedFineGray(FittedCox):
    @cached_property
    def correction(self) -> Correction | None:
        """Among independent rows the errors are Fine and Gray's own, and only their degrees of freedom can be few."""
        return None if self.cluster is None else super().correction
