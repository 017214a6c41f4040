prespec: 1
id: births
title: Reference cases on the birth-weight data (R's MASS; Hosmer and Lemeshow)
intent: explanation
data:
  study: {path: birthwt.csv, id: subject}
variables:
  low: {type: binary}
  bwt: {type: continuous}
  smoke: {type: binary}
  age: {type: continuous}
  lwt: {type: continuous}
  race: {type: categorical, levels: [white, black, other]}
  ht: {type: binary}
  ui: {type: binary}
  ftv: {type: count}
  subject: {type: count}
  fold: {type: count, from: subject % 5}
  band: {type: categorical, levels: [light, middle, heavy], from: "'light' if bwt < 2500 else 'middle' if bwt < 3300 else 'heavy'"}
  tiny: {type: binary, from: bwt < 1700}
model: {family: logistic, outcome: low, exposure: smoke, terms: [age, lwt, race]}
validation: {bootstrap: 500}
analyses:
  - id: linear
    role: sensitivity
    reason: Linear regression with a spline, and least-squares means
    model: {family: linear, outcome: bwt, shape: {lwt: {spline: 4}}}
    effects: {method: conditional}
  - {id: poisson, role: sensitivity, reason: Poisson regression,
     model: {family: poisson, outcome: ftv, standard_errors: model}}
  - {id: overdispersed, role: sensitivity, reason: Negative binomial regression, model: {family: negative_binomial, outcome: ftv}}
  - {id: ordinal, role: sensitivity, reason: Proportional-odds regression, model: {family: ordinal, outcome: band}}
  - {id: robust, role: sensitivity, reason: HC3 standard errors, model: {standard_errors: robust}}
  - id: firth
    role: sensitivity
    reason: Firth's method, which in a two-by-two table adds a half to each cell
    model: {exposure: tiny, terms: [], on_separation: firth}
  - {id: standardised, role: sensitivity, reason: Standardised risk difference, effects: {method: standardised}}
  - {id: weighted, role: sensitivity, reason: Inverse-probability weighting, effects: {method: weighted}}
  - id: backward
    role: exploratory
    reason: Backward selection by AIC
    model: {exposure: null, terms: [smoke, age, lwt, race, ht, ui, ftv]}
    selection: {method: backward, criterion: aic}
  - id: subsets
    role: exploratory
    reason: Best subsets by Cp
    model: {family: linear, outcome: bwt, exposure: null, terms: [smoke, age, lwt, ht, ui, ftv]}
    selection: {method: best_subsets, criterion: cp}
  - id: net
    role: exploratory
    reason: Elastic net, tuned on stated folds
    model: {exposure: null, terms: [smoke, age, lwt, race, ht, ui, ftv]}
    penalty: {mix: 0.5, lambda: min, folds: fold}
