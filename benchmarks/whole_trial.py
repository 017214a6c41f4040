"""A large trial's whole plan, to PDF: its time beside that of the imports, and its memory."""

import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from commands import IMPORTS, wall_seconds
from scale import measure

PARTICIPANTS, VISITS, PARAMETERS, ADVERSE_EVENTS, TERMS = 5_000, 10, 9, 40_000, 600
PLAN = Path(__file__).with_suffix(".yaml")


def write_data(folder: Path) -> None:
    """ADaM-like files, with 500,000 records: 450,000 scores, 10,000 times to an event and the adverse events."""
    rng, n = np.random.default_rng(1), PARTICIPANTS
    ids, arm, base = np.array([f"S-{at:05}" for at in range(n)]), rng.integers(3, size=n), rng.normal(20, 5, n)
    left = rng.random(n) < 0.15
    participants = {
        "USUBJID": ids,
        "ARM": np.array(["Placebo", "Low", "High"])[arm],
        "ITTFL": np.where(rng.random(n) < 0.99, "Y", "N"),
        "PPFL": np.where(rng.random(n) < 0.85, "Y", "N"),
        "AGE": rng.integers(40, 86, n),
        "SEX": rng.choice(["F", "M"], n),
        "REGION": rng.choice(["Asia", "Europe", "Americas", "Africa"], n),
        "BASE": base.round(1),
        "YEARS": rng.uniform(0.2, 2, n).round(3),
        "DCSREAS": np.where(left, rng.choice(["Adverse event", "Withdrew", "Lost"], n), ""),
    }
    who, parameter, visit = np.indices((n, PARAMETERS, VISITS)).reshape(3, -1)
    change = rng.normal(size=n)[who] * 2 + rng.normal(size=len(who)) * 3 - 0.03 * arm[who] * visit - 0.2 * base[who]
    scores = {
        "USUBJID": ids[who],
        "PARAMCD": np.char.add("P", parameter.astype(str)),
        "AVISITN": visit + 1,
        "CHG": np.where(left[who] & (visit > 4), np.nan, change.round(2)),
    }
    time, end = rng.exponential(900 + 100 * np.tile(arm, 2)), rng.uniform(400, 800, 2 * n)
    times = {
        "USUBJID": np.tile(ids, 2),
        "PARAMCD": np.repeat(["OS", "PFS"], n),
        "AVAL": np.ceil(np.minimum(time, end)),
        "CNSR": (time > end) * 1,
    }
    term = (TERMS * rng.random(ADVERSE_EVENTS) ** 3).astype(int)
    events = {
        "USUBJID": rng.choice(ids, ADVERSE_EVENTS),
        "AEBODSYS": [f"Class {each % 25}" for each in term],
        "AEDECOD": [f"Term {each}" for each in term],
    }
    for name, columns in {"adsl": participants, "adqs": scores, "adtte": times, "adae": events}.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def table() -> list[list[str]]:
    """By the clock, and in CPU time summed over the cores."""
    with tempfile.TemporaryDirectory() as scratch:
        write_data(Path(scratch))
        plan = Path(scratch, PLAN.name)
        plan.write_text(PLAN.read_text())
        start = children_cpu()
        clock_imports = wall_seconds("-c", IMPORTS, repeats=1)
        imports = children_cpu() - start
        clock, peak = measure(plan)
        run = children_cpu() - start - imports
    return [
        ["time", "the run", "the imports", "ratio (target: 8)", "peak memory (target: 2 GB)"],
        [
            "by the clock",
            f"{clock:.1f} s",
            f"{clock_imports:.1f} s",
            f"{clock / clock_imports:.1f}",
            f"{peak / 2**30:.1f} GB",
        ],
        ["CPU, both cores", f"{run:.1f} s", f"{imports:.1f} s", f"{run / imports:.1f}", ""],
    ]
