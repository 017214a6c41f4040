"""A participant's means and covariance under each assumption (Carpenter, Roger and Kenward 2013), as in R's rbmi."""

from typing import assert_never

import numpy as np

from prespec.arrays import Floats
from prespec.plan.schema.missing import Assumption


def assumed_means(assumption: Assumption, own: Floats, reference: Floats, onset: int) -> Floats:
    """The first axis is the visit. They are linear in the arms' means, so rows of a design can stand for those."""
    match assumption:
        case "mar":
            return own
        case "copy_reference":
            return reference
        case "jump_to_reference":
            later = reference[onset:]
        case "copy_increments":
            later = reference[onset:] + (own[onset - 1] - reference[onset - 1] if onset else 0)
        case "last_mean":
            later = np.broadcast_to(own[max(onset - 1, 0)], own[onset:].shape)
        case _:
            assert_never(assumption)
    return np.concatenate([own[:onset], later])


def assumed_covariance(assumption: Assumption, own: Floats, reference: Floats, onset: int) -> Floats:
    match assumption:
        case "mar" | "last_mean":
            return own
        case "copy_reference":
            return reference
        case "jump_to_reference" | "copy_increments":
            # The earlier visits vary as in the own arm; given those, the later vary as in the reference.
            slopes = np.linalg.solve(reference[:onset, :onset], reference[:onset])
            return reference + slopes.T @ (own - reference)[:onset, :onset] @ slopes
        case _:
            assert_never(assumption)
