"""How often the register links two files that share some people, for the table in docs/reference/register.md.

Usage: python benchmarks/recognition.py [REPLICATES]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from prespec.plan.schema.data import Source
from prespec.register.recognition.linkage import same_people
from prespec.register.recognition.matrix import Matrix, read_matrix

DATA = Path(__file__).parents[1] / "analysis_plans" / "data"
STUDIES = {"gbsg": "pid", "rotterdam": "pid", "colon": "id", "mgus2": "id"}
SIZES = [(5, 150, 5), (15, 150, 15), (30, 30, 3), (90, 90, 9), (300, 300, 30), (30, 30, 0), (300, 300, 0)]
"""The rows of the seen file and of the new one, and how many are in both."""


def read(frame: pd.DataFrame, folder: Path) -> Matrix:
    frame.assign(id=range(len(frame))).to_csv(folder / "data.csv", index=False)
    matrix = read_matrix(folder / "data.csv", Source(path="data.csv"))
    assert matrix is not None
    return matrix


def converted(frame: pd.DataFrame, count: int | None, random: np.random.Generator) -> pd.DataFrame:
    names = random.permutation([name for name in frame.select_dtypes("number") if frame[name].nunique() >= 10])
    return frame.assign(
        **{name: (frame[name] * random.choice([1 / 2.20462, 12, 2.54])).round(3) for name in names[:count]}
    )


def share_linked(
    studies: list[pd.DataFrame], sizes: tuple[int, int, int], count: int | None, random: np.random.Generator
) -> float:
    (seen, new, shared), linked = sizes, 0
    with TemporaryDirectory() as name:
        for study in studies:
            order = random.permutation(len(study))
            later = converted(study, count, random).iloc[random.permutation(order[seen - shared :][:new])]
            linked += same_people(read(study.iloc[order[:seen]], Path(name)), read(later, Path(name)))
    return linked / len(studies)


if __name__ == "__main__":
    frames = [pd.read_csv(DATA / f"{name}.csv").drop(columns=id) for name, id in STUDIES.items()]
    frames *= int(sys.argv[1]) if sys.argv[1:] else 25
    generator = np.random.default_rng(0)
    for row in SIZES:
        shares = (f"{share_linked(frames, row, count, generator):.0%}" for count in (0, 1, None))
        print("|", " | ".join([*map(str, row), *shares]), "|", flush=True)
