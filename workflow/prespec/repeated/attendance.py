"""The patterns of visits at which participants have an outcome."""

import numpy as np

from prespec.arrays import Mask
from prespec.disclosure import SMALLEST_GROUP
from prespec.repeated.layout import VisitLayout
from prespec.results.repeated import Attendance, VisitPattern

MAX_PATTERNS = 20


def attendance(layout: VisitLayout) -> Attendance:
    """A pattern that few share would describe those few, so it is only counted with the others."""
    seen = layout.seen

    def by_arm(members: Mask) -> dict[str, int]:
        counts = np.bincount(layout.arm, layout.frequency * members, len(layout.arms))
        return {arm: round(count) for arm, count in zip(layout.arms, counts, strict=True)}

    patterns, pattern, sizes = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
    common = [at for at in np.argsort(-sizes, kind="stable")[:MAX_PATTERNS] if sizes[at] >= SMALLEST_GROUP]
    common.sort(key=lambda at: (_has_gap(patterns[at]), -patterns[at].sum(), -at))
    return Attendance(
        complete=by_arm(seen[:, -1] & ~_has_gap(seen)),
        dropped_out=by_arm(~seen[:, -1]),
        with_gaps=by_arm(seen[:, -1] & _has_gap(seen)),
        patterns=[
            VisitPattern(seen=dict(zip(layout.visits, patterns[at].tolist(), strict=True)), arms=by_arm(pattern == at))
            for at in common
        ],
        other_patterns=by_arm(~np.isin(pattern, common)),
    )


def _has_gap(seen: Mask) -> Mask:
    """Whether a missed visit is followed by one that was not."""
    return np.any(~seen[..., :-1] & seen[..., 1:], axis=-1)
