prespec: 1
id: smoking-birthweight
title: Smoking in pregnancy and low birth weight
intent: explanation
seed: 1
authors: [Study statistician]
background: >
  Infants who weigh under 2,500 g at birth have higher mortality. The data are
  from 189 births at Baystate Medical Center, Springfield, Massachusetts, in
  1986 (Hosmer and Lemeshow).
objectives: >
  To estimate the effect of smoking during pregnancy on the odds of low birth
  weight, adjusted for the causes that smoking and birth weight share.
design: An observational study of births at one hospital.
prior_access: >
  These data are public and widely analysed. This plan is an example, and
  proves nothing about them.

data:
  study: {path: data/birthwt.csv, id: subject}

variables:
  bwt: {type: continuous, range: [500, 6000], unit: g, label: Birth weight}
  low:
    type: binary
    from: bwt < 2500
    levels: {0: No, 1: Yes}
    label: Low birth weight
  smoke: {type: binary, levels: {0: Non-smoker, 1: Smoker}, label: Smoking}
  age: {type: continuous, range: [12, 55], unit: years, label: Mother's age}
  lwt: {type: continuous, range: [60, 350], unit: lb, label: Weight at last period}
  kg: {type: continuous, from: lwt / 2.2046, unit: kg, label: Mother's weight}
  race:
    type: categorical
    levels: {white: White, black: Black, other: Other}
    label: Race
    reason: Stands for social conditions that were not recorded
  ht: {type: binary, levels: {0: No, 1: Yes}, label: Hypertension}
  ui: {type: binary, levels: {0: No, 1: Yes}, label: Uterine irritability}
  ftv: {type: count, label: Early visits to a doctor}

population:
  - {keep: age >= 16, reason: Mothers aged 16 or over}

diagram:
  edges:
    - smoke -> bwt
    - smoke <- age -> bwt
    - smoke <- race -> bwt
    - smoke <- kg -> bwt
    - kg -> ht -> bwt
    - smoke -> ui -> bwt
    - smoke -> ftv <- illness -> bwt
  unmeasured: [illness]
  labels: {illness: Illness in pregnancy}

model:
  family: logistic
  outcome: low
  exposure: smoke
  terms: [age, kg, race]
  expected_signs: {smoke: positive, kg: negative}

sensitivity: {e_value: true}

analyses:
  - id: grams
    role: secondary
    reason: Birth weight itself holds more information than its dichotomy
    model: {family: linear, outcome: bwt, expected_signs: null}
  - id: curved-weight
    role: sensitivity
    reason: The effect of the mother's weight need not be linear
    model: {shape: {kg: {spline: 3}}, expected_signs: null}
  - id: hypertension
    role: sensitivity
    reason: Unlike in the diagram, hypertension might also influence smoking
    model: {terms: [age, kg, race, ht]}
  - id: unadjusted
    role: sensitivity
    reason: Shows how much adjustment matters
    model: {terms: []}
