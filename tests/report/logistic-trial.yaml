prespec: 1
id: logistic-trial
title: Levamisole with fluorouracil and death after resection of colon cancer
intent: explanation
objectives: To estimate the effect of levamisole, alone or with fluorouracil, on the odds of death during follow-up.
design: A randomised trial with three parallel arms.
estimand:
  population: Adults with resected stage C colon cancer.
  treatment: Levamisole with 5-FU, and levamisole alone, each against observation.
  variable: Death during follow-up.
  intercurrent_events: Treatment policy.
  summary: Odds ratio.
data:
  study: {path: analysis_plans/data/colon.csv, id: id}
variables:
  arm:
    type: categorical
    column: rx
    levels: {Obs: Observation, Lev: Levamisole, Lev+5FU: Levamisole + 5-FU}
    label: Treatment
  died: {type: binary, column: status, levels: {0: Alive, 1: Died}, label: Death}
  days: {type: continuous, column: time}
  early: {type: binary, from: died == 'Died' and days < 730, label: Death within two years}
  first: {type: binary, from: died == 'Died' and days < 365, label: Death within a year}
  age: {type: continuous, unit: years, label: Age}
  sex: {type: binary, levels: {0: Female, 1: Male}, label: Sex}
  node4: {type: binary, levels: {0: Up to 4, 1: Over 4}, label: Positive nodes}
  differ: {type: categorical, levels: {1: Well, 2: Moderate, 3: Poor}, label: Differentiation}
model: {family: logistic, outcome: died, exposure: arm, terms: [age, sex, node4]}
effects: {subgroups: [sex, node4]}
report:
  participants: patients
  per: {age: 10}
  better: {died: lower}
  numbers: {contrasts-primary: 14.2.1}
analyses:
  - {id: two-years, role: secondary, model: {outcome: early}, effects: {subgroups: []}}
  - {id: one-year, role: secondary, model: {outcome: first}, effects: {subgroups: []}}
  - {id: absolute, role: supplementary, effects: {method: standardised, subgroups: []}}
  - {id: unadjusted, role: sensitivity, model: {terms: []}}
  - {id: graded, role: sensitivity, model: {terms: [age, sex, node4, differ]}}
  - {id: older, role: sensitivity, population: [{keep: age >= 70, reason: Aged 70 or over}]}
