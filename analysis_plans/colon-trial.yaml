prespec: 1
id: colon-trial
title: Adjuvant levamisole and fluorouracil after resection of colon cancer
intent: explanation
seed: 1
authors: [Trial statistician]
background: >
  One of the first successful trials of adjuvant chemotherapy for stage C colon
  cancer. The data are the deaths in the colon data set of R's survival package.
objectives: >
  To estimate the effect on overall survival of levamisole, alone or with
  fluorouracil (5-FU), against observation.
design: A randomised trial with three parallel arms, analysed as assigned.
prior_access: >
  These data are public and widely analysed. This plan is an example, and
  proves nothing about them.

estimand:
  population: Adults with resected stage C colon cancer.
  treatment: Levamisole with 5-FU, and levamisole alone, each against observation.
  variable: Time from randomisation to death from any cause.
  intercurrent_events: >
    Stopping treatment, and further therapy after a recurrence: treatment policy.
    Deaths count whatever came before.
  summary: Hazard ratio, conditional on age, sex, positive nodes and obstruction.

data:
  trial: {path: data/colon.csv, id: id}

variables:
  arm:
    type: categorical
    column: rx
    levels: {Obs: Observation, Lev: Levamisole, Lev+5FU: Levamisole + 5-FU}
    label: Treatment
  died: {type: binary, column: status, levels: {0: Censored, 1: Died}, label: Death}
  days: {type: continuous, column: time, range: [1, 4000], label: Days followed}
  years: {type: continuous, from: days / 365.25, unit: years, label: Follow-up}
  age: {type: continuous, range: [18, 90], unit: years, label: Age}
  older:
    type: binary
    from: age >= 65
    levels: {0: Under 65, 1: 65 or over}
    label: Age group
  sex: {type: binary, levels: {0: Female, 1: Male}, label: Sex}
  node4: {type: binary, levels: {0: Up to 4, 1: Over 4}, label: Positive nodes}
  obstruct: {type: binary, levels: {0: No, 1: Yes}, label: Obstruction}
  differ:
    type: categorical
    levels: {1: Well, 2: Moderate, 3: Poor}
    label: Differentiation

model:
  family: cox
  outcome: died
  time: years
  exposure: arm
  terms: [age, sex, node4, obstruct]

effects:
  method: conditional
  contrasts: [[Levamisole + 5-FU, Observation], [Levamisole, Observation]]
  subgroups: [older, sex, node4, differ]

inference: {alpha: 0.05, sides: two}

sensitivity:
  specifications: {optional: [[age, sex], node4, obstruct]}

multiplicity:
  method: holm
  hypotheses:
    - {id: combination, contrast: [Levamisole + 5-FU, Observation]}
    - {id: levamisole, contrast: [Levamisole, Observation]}

report: {participants: patients, per: {age: 10}, better: {died: lower}}

analyses:
  - id: five-year-risk
    role: supplementary
    reason: Gives the effect as an absolute risk in the whole trial population
    effects: {method: standardised, horizon: 5, subgroups: []}
  - id: stratified
    role: sensitivity
    reason: Does not assume proportional hazards for positive nodes or obstruction
    model: {terms: [age, sex], strata: [node4, obstruct]}
  - id: curved-age
    role: sensitivity
    reason: Does not assume that the log hazard is a straight line in age
    model: {shape: {age: {spline: 4}}}
  - id: robust
    role: sensitivity
    reason: Gives standard errors that hold if the model is wrong
    model: {standard_errors: robust}
