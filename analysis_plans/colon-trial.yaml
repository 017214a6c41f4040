prespec: 1
id: colon-trial
title: Adjuvant levamisole and fluorouracil after resection of colon cancer
intent: explanation
seed: 1
authors: [Trial statistician]
background: >
  One of the first successful trials of adjuvant chemotherapy for stage C colon cancer (Laurie et al. 1989; Moertel et
  al. 1990).
objectives: >
  To estimate the effect on overall survival of levamisole, alone or with fluorouracil, against observation.
design: A randomised trial with three parallel arms.
prior_access: These data are public and widely analysed. This plan is an example, and proves nothing about them.

data:
  trial: {path: data/colon.csv, id: id}

variables:
  arm:
    type: categorical
    column: rx
    levels: {Obs: Observation, Lev: Levamisole, Lev+5FU: Levamisole + 5-FU}
    label: Treatment
  died: {type: binary, column: status, levels: {0: Censored, 1: Died}, label: Death}
  days: {type: continuous, column: time, range: [1, 4000], unit: days, label: Follow-up}
  years: {type: continuous, from: days / 365.25, unit: years, label: Time from randomisation}
  age: {type: continuous, range: [18, 90], unit: years, label: Age}
  sex: {type: binary, levels: {0: Female, 1: Male}, label: Sex}
  node4: {type: binary, levels: {0: Four or fewer, 1: More than four}, label: Positive nodes}
  obstruct: {type: binary, levels: {0: No, 1: Yes}, label: Obstruction}
  surg: {type: binary, levels: {0: Short, 1: Long}, label: Time from surgery}

model:
  family: cox
  outcome: died
  time: years
  exposure: arm
  terms: [age, sex, node4, obstruct]
  expected_signs: {node4: positive}

analyses:
  - id: stratified
    role: sensitivity
    reason: Does not assume proportional hazards for the number of nodes
    model: {terms: [age, sex, obstruct], strata: [node4], expected_signs: null}
  - id: breslow
    role: sensitivity
    reason: The default handling of ties in SAS
    model: {ties: breslow}
