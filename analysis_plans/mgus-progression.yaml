prespec: 1
id: mgus-progression
title: Progression of monoclonal gammopathy, with death as a competing event
intent: explanation
seed: 1
authors: [Study statistician]
background: >
  Monoclonal gammopathy of undetermined significance (MGUS) can progress to a
  plasma cell malignancy, but most patients are old and die of something else
  first. The data are the mgus2 data set of R's survival package.
objectives: >
  To estimate how the size of the monoclonal spike at diagnosis relates to the
  rate of progression, and to the chance of progressing within 20 years.
design: A cohort of patients at the Mayo Clinic, followed from diagnosis.
prior_access: >
  These data are public and widely analysed. This plan is an example, and
  proves nothing about them.

data:
  cohort: {path: data/mgus2.csv, id: id}

variables:
  months: {type: continuous, column: ptime, range: [1, 500], label: Months followed}
  years: {type: continuous, from: months / 12, unit: years, label: Follow-up}
  progressed: {type: binary, column: pstat, levels: {0: No, 1: Yes}, label: Progression}
  death: {type: binary, label: Death at any time}
  died_first:
    type: binary
    from: death == 1 and not progressed
    label: Death without progression
  mspike: {type: continuous, range: [0, 5], unit: g/dL, label: Monoclonal spike}
  large:
    type: binary
    from: mspike >= 1.5
    levels: {0: Under 1.5 g/dL, 1: 1.5 g/dL or more}
    label: Spike size
  age: {type: continuous, range: [18, 100], unit: years, label: Age}
  sex: {type: categorical, levels: {F: Female, M: Male}, label: Sex}

# The rate of progression among those who are alive and have not progressed.
model:
  family: cox
  outcome: progressed
  time: years
  competing: died_first
  exposure: large
  terms: [age, sex]

effects: {method: conditional, landmarks: [10, 20]}

analyses:
  - id: incidence
    role: secondary
    reason: What a patient asks is the chance of progressing, which death lowers.
    effects: {method: standardised, measure: risk_difference, horizon: 20, landmarks: []}
  - id: subdistribution
    role: secondary
    reason: Fine and Gray's model describes that chance over the whole of follow-up.
    model: {family: fine_gray}
    effects: {test: gray, landmarks: []}
  - id: by-period
    role: supplementary
    reason: The spike at diagnosis may say less as the years pass.
    effects: {periods: [5, 15], landmarks: []}
