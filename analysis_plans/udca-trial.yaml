prespec: 1
id: udca-trial
title: Ursodeoxycholic acid in primary biliary cirrhosis
intent: explanation
authors: [Trial statistician]
background: >
  A placebo-controlled trial of ursodeoxycholic acid (UDCA), which closed on 30 June 1993.
  The data are those of udca, in R's survival package.
objectives: >
  To find whether UDCA delays treatment failure and, if it does, whether it also delays
  the complications of cirrhosis, and death or transplant.
design: A randomised, double-blind trial with two parallel arms.
prior_access: >
  These data are public and widely analysed. This plan, with its assumptions for the sample
  size, is an example and not the trial's own, and proves nothing about them.

endpoint: Time to treatment failure
estimand:
  population: Patients with primary biliary cirrhosis.
  treatment: UDCA against placebo.
  variable: >
    Time to treatment failure: the first of death, transplant, varices, ascites, encephalopathy,
    histological progression, doubling of bilirubin and worsening of symptoms.
  intercurrent_events: "Stopping treatment: treatment policy. Death and transplant: composite."
  summary: Hazard ratio, within the stages at entry.

data:
  patients:
    path: data/udca-patients.csv
    id: id
    join: {path: data/udca-allocation.csv, key: id, allocation: arm}
  endpoints:
    path: data/udca-endpoints.csv
    role: records
    id: id
    variables:
      endpoint: {type: categorical, levels: [failure, complication, death]}
      event: {type: binary, levels: {0: Censored, 1: Event}, label: Event}
      date: {type: date}
      years: {type: continuous, from: (date - entered) / 365.25, unit: years, label: Time since entry}
      free: {type: binary, from: years >= 3, levels: {0: No, 1: Yes}, label: Free at three years}
  events:
    path: data/udca-events.csv
    role: records
    id: id
    variables:
      class: {type: text, label: Class}
      term: {type: text, label: Event}

variables:
  arm: {type: binary, column: trt, levels: {0: Placebo, 1: UDCA}, label: Treatment}
  entered: {type: date}
  last_known: {type: date}
  followed: {type: continuous, from: (last_known - entered) / 365.25, unit: years, label: Follow-up}
  ended: {type: categorical, levels: [Death, Liver transplant]}
  why_left:
    type: categorical
    from: "'Last seen before the close' if missing(ended) else ended"
    levels: [Death, Liver transplant, Last seen before the close]
  stage: {type: binary, levels: {0: Earlier, 1: Later}, label: Stage}
  bili: {type: continuous, range: [0.1, 30], unit: mg/dl, label: Bilirubin}
  raised: {type: binary, from: bili > 1.8, levels: {0: Up to 1.8 mg/dl, 1: Over 1.8 mg/dl}, label: Bilirubin group}
  riskscore: {type: continuous, range: [2, 12], label: Mayo risk score}

sets:
  itt: {keep: not missing(entered), label: Intention to treat}
  early: {keep: "entered <= '1990-06-30'", label: Early entrants}

set: itt
records: {from: endpoints, keep: endpoint == 'failure'}
model: {family: cox, outcome: event, time: years, exposure: arm, strata: [stage]}
effects: {test: log_rank, landmarks: [2, 4], subgroups: [raised]}

multiplicity:
  method: fixed_sequence
  hypotheses:
    - {id: failure}
    - {id: complication, analysis: complication}
    - {id: death, analysis: death}

sample_size: {power: 0.8, hazard_ratio: 0.5, event_share: 0.4}

summaries:
  - id: disposition
    set: itt
    by: arm
    disposition: {completed: "last_known >= '1993-06-30'", reason: why_left}
  - {id: entry, title: Characteristics at entry, set: itt, by: arm, variables: [stage, bili, riskscore]}
  - {id: events, title: Clinical events, set: itt, by: arm, records: {from: events}, events: [class, term], time: followed}

report: {participants: patients, better: {event: lower, free: higher}}

analyses:
  - id: adjusted
    role: sensitivity
    reason: Allows for prognosis at entry
    model: {terms: [riskscore]}
    effects: {test: null, landmarks: [], subgroups: []}
  - id: complication
    role: secondary
    title: Free of complications at three years
    estimand:
      population: Patients who entered three years or more before the close.
      variable: Being seen at three years or later, with no varices, ascites, encephalopathy or transplant by then.
      intercurrent_events: "Death, transplant and leaving the trial: composite, as a failure."
      summary: Risk difference, within the stages at entry.
    set: early
    records: {keep: endpoint == 'complication'}
    model: {family: logistic, outcome: free}
    effects: {method: direct, test: cmh, landmarks: [], subgroups: []}
  - id: death
    role: secondary
    title: Time to transplant or death
    estimand: {variable: Time to the first of transplant and death.}
    records: {keep: endpoint == 'death'}
    effects: {landmarks: [], subgroups: []}
