"""Whoever is imputed counts as one participant."""

import numpy as np

from prespec.data.analysis_data import AnalysisData
from prespec.imputation.stack import empty_stack


def test_a_stack_counts_each_participant_once():
    rows = AnalysisData.of({"y": np.array([1.0, np.nan, 3.0, np.nan])}, {})
    assert empty_stack(rows, np.array([1, 3]), 4).without_later_visits().weights.sum() == 4
