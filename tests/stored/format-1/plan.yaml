prespec: 1
id: stored
title: A study stored at format 1
intent: explanation
data:
  study: {path: birthwt.csv, id: subject}
variables:
  low: {type: binary}
  smoke: {type: binary, levels: {0: No, 1: Yes}}
  age: {type: continuous, range: [12, 55]}
  race: {type: categorical, levels: [white, black, other]}
population:
  - {keep: age >= 16, reason: Aged 16 or over}
model: {family: logistic, outcome: low, exposure: smoke, terms: [age, race], shape: {age: {spline: 3}}}
effects: {method: standardised}
analyses:
  - {id: selected, role: exploratory, reason: Fewer terms, selection: {method: backward}, effects: null}
  - {id: imputed, role: sensitivity, reason: Asked for, missing: {method: impute, imputations: 5}}
