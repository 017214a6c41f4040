"""A bias of a few per cent shows only in a large study, beside the same study with no gaps."""

import numpy as np
import pytest

from calibration.effects import EffectSetting
from calibration.studies import Study


@pytest.mark.parametrize(
    ("kind", "imputation", "limit"), [("logistic", "composite", 0.014), ("poisson", "outcome", 0.005)]
)
def test_an_imputed_outcome_keeps_its_slope(kind, imputation, limit, monkeypatch):
    setting, with_gaps = EffectSetting(Study(kind, "large", imputation=imputation), "conditional"), Study._with_gaps

    def mean_slope():
        return np.mean([setting.replicate(np.random.default_rng(seed))["slope of x"].estimate for seed in range(6)])

    imputed = mean_slope()
    monkeypatch.setattr(Study, "_with_gaps", lambda self, people, rng: with_gaps(self, people, rng) | people)
    assert imputed == pytest.approx(mean_slope(), abs=limit)
