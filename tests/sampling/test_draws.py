from dataclasses import replace

import numpy as np
import pytest

from prespec.data.analysis_data import AnalysisData
from prespec.sampling.draws import bootstrap, bootstrap_counts, folds, keeps_units_whole, permutation, split

UNIT = np.random.default_rng(0).permutation(np.arange(20).repeat(np.arange(20) % 4 + 1))
ROWS = AnalysisData.of({"site": 3 * UNIT})
PARTICIPANTS = replace(ROWS, participant=7 * UNIT)


@pytest.mark.parametrize(("rows", "cluster"), [(ROWS, "site"), (PARTICIPANTS, None)], ids=["clusters", "participants"])
def test_every_draw_keeps_a_unit_whole(rows, cluster):
    rng = np.random.default_rng(1)
    counts, held, fold = (
        bootstrap_counts(rows, cluster, rng),
        split(rows, cluster, 0.3, rng),
        folds(rows, cluster, 5, rng),
    )
    for drawn in (counts, held, fold):
        assert len(set(zip(UNIT, drawn, strict=True))) == 20
        assert keeps_units_whole(rows, cluster, drawn)
    first = np.unique(UNIT, return_index=True)[1]
    assert (counts[first].sum(), held[first].sum(), np.bincount(fold[first]).tolist()) == (20, 6, [4] * 5)
    assert not keeps_units_whole(rows, cluster, np.arange(len(rows)) % 2)


def test_a_participants_rows_are_drawn_as_one_row_would_be_even_from_a_resample():
    one_each, several = AnalysisData.of({"site": 3 * np.arange(20)}), PARTICIPANTS
    for seed in (1, 2):
        one_each, several = (bootstrap(rows, None, np.random.default_rng(seed)) for rows in (one_each, several))
        expected = dict(zip(one_each["site"], one_each.frequency, strict=True))
        assert dict(zip(several["site"], several.frequency, strict=True)) == expected


@pytest.mark.parametrize("cluster", [None, "site"])
def test_sampling_weights_are_carried_along_and_not_taken_for_copies(cluster):
    weighted = ROWS.weighted_by(100 + ROWS["site"])
    plain, found = (bootstrap(rows, cluster, np.random.default_rng(1)) for rows in (ROWS, weighted))
    assert found.frequency.tolist() == plain.frequency.tolist()
    assert found.sampling_weights.tolist() == (100 + found["site"]).tolist()


def test_a_permutation_keeps_each_row_in_its_stratum():
    source = permutation(UNIT % 3, np.random.default_rng(1))
    assert sorted(source) == list(range(len(UNIT))) != source.tolist()
    assert (UNIT[source] % 3 == UNIT % 3).all()
