"""Results made afresh, for comparison with those that were submitted."""

import tempfile
from pathlib import Path

from prespec.files import Record, read_json
from prespec.plan.load import PlanFile
from prespec.register.standing import Standing
from prespec.rules.launch import launch
from prespec.rules.order import Order
from prespec.settings import Settings


def recompute(plan_file: PlanFile, standing: Standing, data_folder: Path, cores: int) -> Record:
    """Uses no finished work, and leaves no trace in any register."""
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch).resolve()
        order = Order(plan_file, standing, "results", study, Settings(), data_folder.resolve(), study / "out", False)
        launch([order], cores)
        results: Record = read_json(order.out / "results.json")
    return results
