"""Imputation across visits, in words."""

from prespec.plan.schema.missing import WITH_REFERENCE, Assumption, Missing

ASSUMPTION_NAMES: dict[Assumption, str] = {
    "mar": "missing at random",
    "jump_to_reference": "jump to reference",
    "copy_reference": "copy reference",
    "copy_increments": "copy increments in reference",
    "last_mean": "last mean carried forward",
}
_MEANINGS: dict[Assumption, str] = {
    "mar": "they would have gone on like others in their own arm with the same history",
    "jump_to_reference": "their mean becomes at once that of {reference}, so any effect of treatment is lost",
    "copy_reference": "their means at all visits are those of {reference}, so an earlier gain fades as any other "
    "departure from the mean does",
    "copy_increments": "their mean changes from then on as that of {reference} does, so the gain so far is kept",
    "last_mean": "their mean stays at its last level, or with no earlier visit at their arm’s mean for the first",
}


def meaning(assumption: Assumption, missing: Missing) -> str:
    """Such as "jump to reference: their mean becomes ..."."""
    return f"{ASSUMPTION_NAMES[assumption]}: {_MEANINGS[assumption].format(reference=missing.reference)}"


def handling(missing: Missing) -> str:
    """Such as "missed visits imputed by conditional means, under jump to reference"."""
    how = "by conditional means" if missing.method == "conditional_mean" else f"{missing.imputations} times"
    names = " and ".join(name for key, name in ASSUMPTION_NAMES.items() if key in missing.assumptions)
    return f"missed visits imputed {how}, under {names}"


def variance(missing: Missing) -> str:
    """Which is used, and what it assumes."""
    borrows = missing.assumptions.intersection(WITH_REFERENCE)
    if missing.method == "conditional_mean":
        text = (
            "The variance is the jackknife’s: the imputation and the regressions are repeated without each participant "
            "in turn. It is the estimate’s variance over repeated trials if the assumption is true."
        )
        caveat = (
            " Borrowing from the reference arm makes it smaller as more values are missing, so Rubin’s rules would "
            "give a wider interval around the same estimate."
        )
    else:
        text = "The variance is by Rubin’s rules, with Barnard and Rubin’s degrees of freedom."
        caveat = (
            " It treats the missing values as costing about as much information as under missing at random. If the "
            "assumption is true it exceeds the estimate’s variance over repeated trials, so tests are conservative, "
            "and the jackknife would give a narrower interval."
        )
    return text + caveat if borrows else text
