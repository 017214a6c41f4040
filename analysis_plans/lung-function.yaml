# A trial with four visits and missing outcomes: a mixed model, and what becomes of its result under other assumptions.
prespec: 1
id: lung-function
title: Lung function over four visits in a simulated trial
intent: explanation
seed: 2027
objectives: To estimate the effect of treatment on FEV1 at the last visit, and how far it depends on the missing outcomes.
design: A simulated trial of 200 participants in two parallel arms, with four visits after baseline (fev_data, of R's mmrm).
prior_access: The data are public, and this plan was written as an example after they had been seen.

estimand:
  population: Everyone who was randomised
  treatment: Active treatment against placebo
  variable: FEV1 at the fourth visit
  intercurrent_events: "Leaving the trial: hypothetical, as if treatment had gone on"
  summary: Difference in means

data:
  study: {path: data/fev.csv, id: USUBJID}
variables:
  FEV1: {type: continuous, label: FEV1, unit: "%"}
  FEV1_BL: {type: continuous, label: Baseline FEV1, unit: "%"}
  AVISIT: {type: categorical, label: Visit, levels: {VIS1: Visit 1, VIS2: Visit 2, VIS3: Visit 3, VIS4: Visit 4}}
  ARMCD: {type: categorical, label: Treatment, levels: {PBO: Placebo, TRT: Active}}
  RACE: {type: categorical, label: Race, levels: [Asian, Black or African American, White]}
  SEX: {type: categorical, label: Sex, levels: [Male, Female]}

model:
  family: linear
  outcome: FEV1
  exposure: ARMCD
  terms: [RACE, SEX, FEV1_BL, AVISIT, ARMCD:AVISIT]
  repeated: {visit: AVISIT, covariance: [unstructured, toeplitz_heterogeneous]}
effects: {visit: Visit 4}

analyses:
  - id: jump-to-reference
    role: sensitivity
    reason: Those who leave the active arm may lose its benefit at once
    missing: {method: conditional_mean, assumption: jump_to_reference, reference: Placebo}
  - id: jump-to-reference-rubin
    role: sensitivity
    based_on: jump-to-reference
    reason: The same assumption, with the more cautious variance
    missing: {method: impute, imputations: 200}
  - id: shifted
    role: sensitivity
    reason: Those who leave may do worse on treatment, and better on placebo, than those who stay
    missing: {method: conditional_mean}
    sensitivity:
      tipping_point: {arm: Active, to: -3, steps: 6, other: {arm: Placebo, to: 3}}
