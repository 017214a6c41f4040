"""The same people are known whatever was done to their file, new people are not, and the register tells no value."""

import shutil

import numpy as np
import pandas as pd
import pytest

from prespec.data.fingerprint import fingerprint as first_fingerprint
from prespec.data.likeness import EMPTY, same_data
from prespec.plan.schema.data import Source
from prespec.register.recognition.linkage import same_people
from prespec.register.recognition.marks import fingerprint
from prespec.register.recognition.matrix import read_matrix
from support import data_file

BIRTHS = pd.read_csv(data_file("birthwt"))


def renumbered(frame):
    return frame.assign(subject=np.arange(len(frame)) + 1)


def renamed(frame):
    return frame.set_axis([f"v{number}" for number in range(frame.shape[1])], axis=1)


def shuffled(frame):
    return frame.sample(frac=1, random_state=1)


WHOLE = {
    "added": lambda frame: frame.assign(kg=frame.lwt / 2.2),
    "dropped": lambda frame: frame.drop(columns=["bwt", "lwt"]),
    "renamed": renamed,
    "recoded": lambda frame: frame.assign(smoke=1 - frame.smoke, low=frame.low.map({0: "no", 1: "yes"})),
    "rescaled": lambda frame: frame.assign(bwt=frame.bwt / 1000, lwt=frame.lwt / 2.2, age=frame.age * 12),
    "renumbered": renumbered,
    "indexed": lambda frame: frame.reset_index(names=""),
    "sorted": lambda frame: renamed(renumbered(shuffled(frame))),
    "a few removed": lambda frame: shuffled(frame)[10:],
    "categories": lambda frame: frame[["low", "smoke", "race"]],
}
PARTS = {
    "subgroup": lambda frame: frame[frame.smoke == 1],
    "small subgroup": lambda frame: renumbered(frame[frame.race == "black"]),
    "everything": lambda frame: renamed(renumbered(shuffled(frame[frame.age > 24]).assign(bwt=lambda f: f.bwt + 1))),
    "in other units": lambda frame: renamed(
        shuffled(frame[frame.age > 22].drop(columns="subject")).assign(
            age=lambda f: f.age * 12, bwt=lambda f: f.bwt / 1000, lwt=lambda f: (f.lwt / 2.2046).round(1)
        )
    ),
    "few columns": lambda frame: frame.loc[frame.age > 22, ["subject", "low", "smoke", "race"]],
    "pooled": lambda frame: pd.concat([frame, frame.assign(bwt=frame.bwt + 1, lwt=frame.lwt[::-1].to_numpy())]),
}


@pytest.fixture
def matrix(tmp_path):
    def read(frame):
        frame.to_csv(tmp_path / "data.csv", index=False)
        return read_matrix(tmp_path / "data.csv", Source(path="data.csv"))

    return read


@pytest.mark.parametrize("change", WHOLE | PARTS)
def test_the_same_people_are_linked(matrix, change):
    before, after = matrix(BIRTHS), matrix((WHOLE | PARTS)[change](BIRTHS))
    assert same_people(before, after)
    assert same_people(after, before)


@pytest.mark.parametrize("change", WHOLE)
def test_the_register_alone_knows_the_same_rows(matrix, change):
    assert same_data(fingerprint(matrix(BIRTHS)), fingerprint(matrix(WHOLE[change](BIRTHS))))


def trial(seed, size):
    """Each has the same numbers, sites, dates and allocation list."""
    random, number = np.random.default_rng(seed), np.arange(size)
    height = random.normal(170, 9, size).round()
    columns = {
        "subject": number + 1,
        "code": [f"P{each:04}" for each in number],
        "site": number % 8,
        "at_site": number // 8,
        "beds": (number % 8) ** 2 * 17.5,
        "alternate": number % 2,
        "arm": np.random.default_rng(0).integers(2, size=size),
        "died": (random.random(size) < 0.3).astype(int),
        "sex": random.choice(["F", "M"], size),
        "age": random.integers(40, 80, size),
        "height": height,
        "weight": (height - 95 + random.normal(0, 3, size)).round(),
    }
    return pd.DataFrame(columns)


LAYOUTS = {
    "all": lambda frame: frame,
    "two by two": lambda frame: frame[["subject", "arm", "died"]],
    "alternating": lambda frame: frame[["code", "site", "alternate", "died"]],
    "categories": lambda frame: frame[["alternate", "died", "sex"]],
    "shuffled": lambda frame: frame.sample(frac=1, random_state=frame.age.sum()),
    "sorted": lambda frame: frame.sort_values(["died", "height"])[["died", "height", "weight"]],
    "visits": lambda frame: frame.merge(pd.DataFrame({"visit": range(3)}), how="cross"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", [40, 200, 1500])
def test_new_people_in_the_same_design_are_not_accused(matrix, layout, size):
    first, second = (matrix(LAYOUTS[layout](trial(seed, size))) for seed in (1, 2))
    assert not same_people(first, second)
    assert not same_data(fingerprint(first), fingerprint(second))


@pytest.mark.parametrize(("prefix", "is_known"), [("", True), ("P", False)])
def test_the_same_irregular_ids_mark_the_same_people_unless_they_are_text(matrix, prefix, is_known):
    ids = [f"{prefix}{number}" for number in np.random.default_rng(0).choice(99999, 200, replace=False)]
    first, second = (matrix(trial(seed, 200).assign(subject=ids)) for seed in (1, 2))
    assert same_data(fingerprint(first), fingerprint(second)) == is_known


@pytest.mark.parametrize("name", ["birthwt", "colon", "pbc"])
def test_two_halves_of_one_study_are_different_people(matrix, name):
    frame = pd.read_csv(data_file(name))
    assert not same_people(matrix(frame[::2]), matrix(frame[1::2]))


def test_a_trial_of_categories_is_known_by_its_subgroup(matrix):
    frame = trial(1, 400)[["subject", "site", "arm", "died", "sex"]]
    assert same_people(matrix(frame), matrix(renumbered(frame[frame.sex == "F"])))


def test_a_column_that_could_be_guessed_leaves_no_mark(matrix):
    rare = np.isin(np.arange(500), [17, 130, 402]).astype(int)
    assert fingerprint(matrix(pd.DataFrame({"subject": range(500), "rare": rare, "sorted": np.sort(rare)}))) == EMPTY
    assert fingerprint(matrix(BIRTHS.head(25))) == EMPTY


def test_no_mark_can_be_had_from_half_of_the_people(matrix):
    whole = set(fingerprint(matrix(BIRTHS)).replace(":", ",").split(",")[1:]) - {""}
    assert whole.isdisjoint(fingerprint(matrix(BIRTHS[::2])).replace(":", ",").split(","))


def fresh_status(study, frame):
    frame.to_csv(study.folder / "new.csv", index=False)
    return study.another("fresh").edit("births.csv", "new.csv").register().lock().assessment.status


@pytest.mark.parametrize("lost", ["file", "cache"])
def test_a_plan_for_a_subgroup_is_post_hoc(study, lost):
    study.look()
    study.data.unlink() if lost == "file" else shutil.rmtree(study.folder.parent / ".prespec")
    assert fresh_status(study, PARTS["subgroup"](BIRTHS)) == "post_hoc"


def test_a_fingerprint_of_0_2_still_knows_its_data(study, rewrite):
    old = first_fingerprint(study.data, Source(path="births.csv"))
    rewrite(study.look().register_path, lambda entries: entries[0]["files"][0].update(fingerprint=old))
    study.data.unlink()
    assert fresh_status(study, shuffled(BIRTHS)[2:]) == "post_hoc"
    assert study.register_path.read_text().count('"1:') == 1


def test_a_shared_table_of_sites_closes_nothing(study):
    codes = np.arange(21) ** 2
    pd.DataFrame({"site": codes, "beds": codes % 97}).to_csv(study.folder / "sites.csv", index=False)
    births = BIRTHS.assign(site=codes[BIRTHS.index % 21])
    births[::2].to_csv(study.data, index=False)
    births[1::2].to_csv(study.folder / "new.csv", index=False)
    study.edit("id: subject", "id: subject, join: {path: sites.csv, key: site}")
    early = study.another("early").edit("births.csv", "new.csv").register()
    study.register().lock().unblind().look()
    late = study.another("late").edit("births.csv", "new.csv").register()
    early.edit("[age, kg]", "[age]").amend().lock()
    for plan in (early, late):
        assert (plan.assessment.status, plan.assessment.history.deviations) == ("prespecified", ())


def test_a_joined_file_of_the_same_people_counts(study):
    BIRTHS[["subject", "smoke"]].to_csv(study.folder / "arms.csv", index=False)
    study.look()
    joined = "{path: arms.csv, id: subject, join: {path: births.csv, key: subject}}"
    fresh = study.another("fresh").edit("{path: births.csv, id: subject}", joined)
    assert fresh.register().lock().assessment.status == "post_hoc"


@pytest.mark.parametrize("size", [5, 8, 12])
def test_a_handful_of_the_same_people_are_linked_and_a_handful_of_others_are_not(matrix, size):
    mixed = shuffled(BIRTHS)
    seen = matrix(mixed[:150])
    assert same_people(seen, matrix(renumbered(mixed[20 : 20 + size])))
    assert not same_people(seen, matrix(renumbered(mixed[150 : 150 + size])))


@pytest.mark.parametrize("is_converted", [False, True])
@pytest.mark.parametrize(("size", "shared"), [(50, 5), (90, 9), (300, 30)])
def test_a_tenth_of_the_same_people_are_linked_among_new_ones(matrix, size, shared, is_converted):
    people = shuffled(pd.read_csv(data_file("gbsg")).drop(columns="pid"))
    later = people.assign(rfstime=people.rfstime + 100)
    if is_converted:
        later = later.assign(age=later.age * 12, size=later["size"] / 10, pgr=later.pgr / 1000)
    seen = matrix(renumbered(people[:size]))
    assert same_people(seen, matrix(renumbered(shuffled(later[size - shared :][:size]))))
    assert not same_people(seen, matrix(renumbered(later[size:][:size])))


def test_derived_columns_make_no_chance_likeness_rare(matrix):
    def derived(frame):
        return frame[["age", "died"]].assign(**{f"wave{power}": np.sin(frame.age**power) for power in range(1, 6)})

    assert not any(same_people(matrix(derived(trial(0, 30))), matrix(derived(trial(seed, 30)))) for seed in range(1, 6))


def test_other_people_at_the_same_visits_are_not_accused(matrix):
    def visits(seed):
        frame = trial(seed, 4)[["sex", "age"]].assign(sex=["F", "M"] * 2, arm=[0, 0, 1, 1])
        frame = frame.merge(pd.DataFrame({"visit": range(8), "week": np.arange(8) * 2}), how="cross")
        return frame.assign(score=np.random.default_rng(seed).normal(size=32)).drop(columns="age")

    assert not same_people(matrix(visits(1)), matrix(visits(2)))
