"""How fragile a choice of terms is: the whole strategy, repeated in bootstrap resamples and in half-samples.

The measures are those of Heinze, Wallisch and Dunkler (2018).
"""

from collections import Counter
from functools import cached_property

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData, Floats, Mask
from prespec.estimation.design import Design
from prespec.files import Record
from prespec.plan.schema.model import parts
from prespec.prediction.components import with_scores
from prespec.resampling.engine import attempt
from prespec.sampling.draws import bootstrap, split
from prespec.sampling.failures import count_failures
from prespec.selection.full_model import full_model
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel

MODELS_KEPT = 20
PAIRS_KEPT = 300


class Stability:
    def __init__(self, context: Context) -> None:
        self.context, self.model = context, context.analysis.model
        self.terms = self.model.all_terms

    @property
    def count(self) -> int:
        assert self.context.analysis.stability
        return self.context.analysis.stability.resamples

    def replicate(self, index: int) -> Record:
        """One of each kind. Either may fail without costing the other."""
        return {"bootstrap": attempt(self._bootstrap, index), "half": attempt(self._half_sample, index)}

    def summarise(self, replicates: list[Record]) -> Record:
        (resamples, counts), (halves, half_counts) = (_finished(replicates, kind) for kind in ("bootstrap", "half"))
        record: Record = {"replicates": counts, "half_samples": {"replicates": half_counts}}
        if halves:
            record["half_samples"]["inclusion"] = self._shares(self._included(halves))
        if not resamples:
            return record
        fitted, included = self.context.fit(), self._included(resamples)
        return record | {
            "inclusion": self._shares(included),
            "selected": list(fitted.terms),
            **self._models(resamples, fitted),
            "pairs": _pairs(self.terms, included),
            **self._coefficients(resamples, included, fitted),
        }

    def _bootstrap(self, index: int) -> Record:
        rng = self.context.generator("stability", index)
        fitted = self._fit(bootstrap(self.context.rows, self.model.cluster, rng), rng)
        found = fitted.regression.coefficients if fitted.regression else {}
        return {"terms": self._positions(fitted), "coefficients": [found.get(name, 0.0) for name in self._comparable]}

    def _half_sample(self, index: int) -> Record:
        rng, rows = self.context.generator("half-sample", index), self.context.rows
        return {"terms": self._positions(self._fit(rows.take(split(rows, self.model.cluster, 0.5, rng)), rng))}

    def _fit(self, rows: AnalysisData, rng: Generator) -> FittedModel:
        return self.context.strategy(rows, rng, None)

    def _positions(self, fitted: FittedModel) -> list[int]:
        chosen = set(fitted.terms)
        return [at for at, term in enumerate(self.terms) if term in chosen]

    @cached_property
    def _relearnt(self) -> list[str]:
        """Terms whose columns each resample makes anew, so that their coefficients mean something different in each."""
        splines = {name for name, shape in self.model.shape.items() if isinstance(shape.spline, int)}
        changing = splines.union(self.context.analysis.scores)
        return [term for term in self.terms if not changing.isdisjoint(parts(term))]

    @cached_property
    def _comparable(self) -> dict[str, str | None]:
        """The coefficients to summarise, each with its term."""
        steady = [term for term in self.terms if term not in self._relearnt]
        design = Design.of(steady, self.context.variables, self.model.shape)
        has_intercept = self.model.family not in ("cox", "ordinal") and not self._relearnt
        slopes = {name: term for term in steady for name in design.term_names[term]}
        return {"intercept": None, **slopes} if has_intercept else {**slopes}

    def _included(self, resamples: list[Record]) -> Mask:
        included = np.zeros((len(resamples), len(self.terms)), dtype=bool)
        for row, resample in zip(included, resamples, strict=True):
            row[resample["terms"]] = True
        return included

    def _shares(self, included: Mask) -> dict[str, float]:
        return dict(zip(self.terms, included.mean(axis=0).tolist(), strict=True))

    def _models(self, resamples: list[Record], fitted: FittedModel) -> Record:
        counts, own = Counter(tuple(resample["terms"]) for resample in resamples), tuple(self._positions(fitted))
        shares = {model: count / len(resamples) for model, count in counts.items()}
        models = [
            {"terms": [self.terms[at] for at in model], "share": shares[model], "selected": model == own}
            for model in sorted(counts, key=lambda model: (-counts[model], len(model), model))[:MODELS_KEPT]
        ]
        return {"models": models, "distinct_models": len(counts), "selected_share": shares.get(own, 0.0)}

    def _coefficients(self, resamples: list[Record], included: Mask, fitted: FittedModel) -> Record:
        if fitted.regression is None:
            return {}
        full, own = self._full_model(fitted), fitted.regression.coefficients
        draws = np.array([resample["coefficients"] for resample in resamples], dtype=float).T
        shares, level = self._shares(included), self.context.analysis.inference.level
        in_full = full.get("coefficients", {})
        coefficients = {
            name: _spread(values, level)
            | _departure(values, shares[term] if term else 1.0, own.get(name, 0.0), in_full.get(name))
            for (name, term), values in zip(self._comparable.items(), draws, strict=True)
        }
        return {"coefficients": coefficients, "not_comparable": self._relearnt, "no_full_model": full.get("failure")}

    def _full_model(self, fitted: FittedModel) -> Record:
        assert fitted.regression
        analysis = self.context.analysis
        design = Design.of(self.terms, self.context.variables, fitted.regression.design.shape)
        held_out = analysis.selection and analysis.selection.holdout
        rows = with_scores(self.context.rows, fitted.components) if held_out else fitted.rows
        return full_model(analysis, design, rows)


def _finished(replicates: list[Record], kind: str) -> tuple[list[Record], Record]:
    outcomes = [replicate[kind] for replicate in replicates]
    causes = [outcome["failed"] for outcome in outcomes if "failed" in outcome]
    return [outcome for outcome in outcomes if "failed" not in outcome], count_failures(causes, len(outcomes))


def _pairs(terms: tuple[str, ...], included: Mask) -> list[Record]:
    """How often two terms are chosen together, the pairs furthest from independence first."""
    shares, counts = included.mean(axis=0), included.astype(float)
    together, expected = counts.T @ counts / len(included), np.outer(shares, shares)
    varies = (shares > 0) & (shares < 1)
    first, second = np.nonzero(np.triu(np.outer(varies, varies), 1))
    order = np.argsort(-np.abs(together - expected)[first, second], kind="stable")[:PAIRS_KEPT]
    return [
        {"terms": [terms[one], terms[other]], "share": together.item(one, other), "expected": expected.item(one, other)}
        for one, other in zip(first[order], second[order], strict=True)
    ]


def _spread(values: Floats, level: float) -> Record:
    """A coefficient that was left out counts as zero."""
    low, median, high = np.quantile(values, [(1 - level) / 2, 0.5, (1 + level) / 2]).tolist()
    signs = {"positive": float(np.mean(values > 0)), "negative": float(np.mean(values < 0))}
    return {"median": median, "ci_low": low, "ci_high": high} | signs


def _departure(values: Floats, inclusion: float, estimate: float, full: Record | None) -> Record:
    """How the resamples' estimates differ from the full model's."""
    reference = estimate or (full["estimate"] if full else 0.0)
    changes = float(np.mean(values * reference < 0)) / inclusion if reference and inclusion else None
    record = {"estimate": estimate, "sign_changes": changes}
    if full is None:
        return record
    rmsd = float(np.sqrt(np.mean((values - full["estimate"]) ** 2)))
    return record | {
        "full_estimate": full["estimate"],
        "full_se": full["se"],
        "rmsd_ratio": rmsd / full["se"] if full["se"] else None,
        "conditional_bias": float(values.mean()) / scale - 1 if (scale := full["estimate"] * inclusion) else None,
    }
