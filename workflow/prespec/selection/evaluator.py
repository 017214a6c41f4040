"""The models that can be made from one design and one set of rows."""

import numpy as np

from prespec.estimation.regression import Regression
from prespec.selection.candidates import CandidateTerms
from prespec.selection.least_squares import least_squares_model
from prespec.selection.likelihood import LikelihoodSubmodel
from prespec.selection.pool import Terms
from prespec.selection.submodel import Submodel


class Evaluator(CandidateTerms):
    def submodel(self, terms: Terms) -> Submodel:
        return least_squares_model(self, terms) if self.least_squares else LikelihoodSubmodel(self, terms)

    def regression(self, submodel: Submodel) -> Regression:
        nuisance, slopes = submodel.estimates()
        at, design = self.columns.of(submodel.terms), self.design.subset(submodel.terms)
        nuisance = nuisance - np.multiply(self.likelihood.nuisance_shift, self.columns.centre.take(at) @ slopes)
        eta = self.columns.uncentred.take(at, axis=0).T @ slopes if self.model.response.is_censored else None
        return Regression.of(self.model, design, self.rows, self.likelihood, nuisance, slopes, eta)
