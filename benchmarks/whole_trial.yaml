prespec: 1
id: whole-trial
title: Five endpoints and thirty analyses
intent: explanation
data:
  adsl: {path: adsl.csv, id: USUBJID}
  adqs:
    path: adqs.csv
    role: records
    id: USUBJID
    variables:
      PARAMCD: {type: text}
      AVISITN: {type: count}
      CHG: {type: continuous}
      responder: {type: binary, from: False if missing(CHG) else CHG <= -5}
  adtte:
    path: adtte.csv
    role: records
    id: USUBJID
    variables:
      PARAMCD: {type: text}
      AVAL: {type: continuous, unit: days}
      CNSR: {type: binary}
      event: {type: binary, from: CNSR == 0}
  adae: {path: adae.csv, role: records, id: USUBJID, variables: {AEBODSYS: {type: text}, AEDECOD: {type: text}}}
variables:
  ARM: {type: categorical, levels: [Placebo, Low, High]}
  ITTFL: {type: text}
  PPFL: {type: text}
  AGE: {type: continuous}
  SEX: {type: categorical, levels: [F, M]}
  REGION: {type: categorical, levels: [Africa, Americas, Asia, Europe]}
  BASE: {type: continuous}
  YEARS: {type: continuous, unit: years}
  DCSREAS: {type: categorical, levels: [Adverse event, Withdrew, Lost]}
sets:
  itt: {keep: ITTFL == 'Y'}
  pp: {keep: PPFL == 'Y'}
summaries:
  - {id: demographics, set: itt, by: ARM, variables: [AGE, SEX, REGION, BASE]}
  - {id: disposition, set: itt, by: ARM, disposition: {completed: missing(DCSREAS), reason: DCSREAS}}
  - {id: adverse, set: itt, by: ARM, records: {from: adae}, events: [AEBODSYS, AEDECOD], time: YEARS}
multiplicity:
  method: holm
  hypotheses:
    - {id: score, contrast: [High, Placebo]}
    - {id: function, analysis: function, contrast: [High, Placebo]}
    - {id: response, analysis: response, contrast: [High, Placebo]}
    - {id: survival, analysis: survival, contrast: [High, Placebo]}
    - {id: progression, analysis: progression, contrast: [High, Placebo]}

set: itt
records: {from: adqs, keep: PARAMCD == 'P0' and AVISITN == 10}
model: {family: linear, outcome: CHG, exposure: ARM, terms: [BASE, REGION]}
effects: {}

analyses:
  - {id: score-pp, role: sensitivity, based_on: primary, set: pp}
  - {id: score-sex, role: sensitivity, based_on: primary, effects: {subgroups: [SEX, REGION]}}
  - {id: score-age, role: sensitivity, based_on: primary, model: {terms: [BASE, AGE, SEX]}}
  - {id: score-imputed, role: sensitivity, based_on: primary, missing: {method: impute}}
  - {id: score-ranks, role: sensitivity, based_on: primary, model: {terms: [], strata: [REGION]}, effects: {method: direct, test: rank_sum}}
  - {id: function, role: secondary, records: {keep: PARAMCD == 'P1' and AVISITN == 10}}
  - {id: function-pp, role: sensitivity, based_on: function, set: pp}
  - {id: function-sex, role: sensitivity, based_on: function, effects: {subgroups: [SEX, REGION]}}
  - {id: function-age, role: sensitivity, based_on: function, model: {terms: [BASE, AGE, SEX]}}
  - {id: function-imputed, role: sensitivity, based_on: function, missing: {method: impute}}
  - {id: function-ranks, role: sensitivity, based_on: function, model: {terms: [], strata: [REGION]}, effects: {method: direct, test: rank_sum}}
  - id: response
    role: secondary
    records: {keep: PARAMCD == 'P2' and AVISITN == 10}
    model: {family: logistic, outcome: responder}
  - {id: response-pp, role: sensitivity, based_on: response, set: pp}
  - {id: response-sex, role: sensitivity, based_on: response, effects: {subgroups: [SEX, REGION]}}
  - {id: response-age, role: sensitivity, based_on: response, model: {terms: [BASE, AGE, SEX]}}
  - {id: response-risk, role: sensitivity, based_on: response, effects: {method: standardised}}
  - {id: response-cmh, role: sensitivity, based_on: response, model: {terms: [], strata: [REGION]}, effects: {method: direct, test: cmh}}
  - id: survival
    role: secondary
    records: {from: adtte, keep: PARAMCD == 'OS'}
    model: {family: cox, outcome: event, time: AVAL, terms: [], strata: [REGION]}
    effects: {test: log_rank}
  - {id: survival-pp, role: sensitivity, based_on: survival, set: pp}
  - {id: survival-sex, role: sensitivity, based_on: survival, effects: {subgroups: [SEX, REGION]}}
  - {id: survival-age, role: sensitivity, based_on: survival, model: {terms: [BASE, AGE, SEX]}}
  - {id: survival-risk, role: sensitivity, based_on: survival, effects: {method: direct, measure: risk_difference, horizon: 365}}
  - {id: survival-mean, role: sensitivity, based_on: survival, effects: {method: direct, measure: rmst_difference, horizon: 365}}
  - {id: progression, role: secondary, based_on: survival, records: {keep: PARAMCD == 'PFS'}}
  - {id: progression-pp, role: sensitivity, based_on: progression, set: pp}
  - {id: progression-sex, role: sensitivity, based_on: progression, effects: {subgroups: [SEX, REGION]}}
  - {id: progression-age, role: sensitivity, based_on: progression, model: {terms: [BASE, AGE, SEX]}}
  - {id: progression-risk, role: sensitivity, based_on: progression, effects: {method: direct, measure: risk_difference, horizon: 365}}
  - {id: progression-mean, role: sensitivity, based_on: progression, effects: {method: direct, measure: rmst_difference, horizon: 365}}
