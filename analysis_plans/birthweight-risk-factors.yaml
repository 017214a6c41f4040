prespec: 1
id: birthweight-risk-factors
title: Which factors mark a low birth weight, and how firmly?
intent: exploration
seed: 1
authors: [Study statistician]
objectives: >
  To explore which of eight recorded factors are associated with low birth
  weight, and to show how much that answer depends on the sample.
prior_access: These data are public and widely analysed.

data:
  study: {path: data/birthwt.csv, id: subject}

variables:
  low: {type: binary, levels: {0: No, 1: Yes}, label: Low birth weight}
  age: {type: continuous, range: [12, 55], unit: years, label: Age}
  lwt: {type: continuous, range: [60, 350], unit: lb, label: Weight}
  race: {type: categorical, levels: [white, black, other], label: Race}
  smoke: {type: binary, levels: {0: No, 1: Yes}, label: Smoking}
  ptl: {type: count, range: [0, 5], label: Premature labours}
  ht: {type: binary, levels: {0: No, 1: Yes}, label: Hypertension}
  ui: {type: binary, levels: {0: No, 1: Yes}, label: Uterine irritability}
  ftv: {type: count, range: [0, 10], label: Early visits}

model:
  family: logistic
  outcome: low
  terms: [age, lwt, race, smoke, ptl, ht, ui, ftv]

selection: {method: backward, criterion: aic}
stability: {resamples: 1000}
null_benchmark: {permutations: 500}
validation: {bootstrap: 200}
report: {per: {age: 10, lwt: 10}}

analyses:
  - id: lasso
    role: secondary
    reason: Shrinks as it selects
    selection: null
    penalty: {mix: 1, lambda: min}
    stability: {resamples: 200}
    validation: {bootstrap: 200}
