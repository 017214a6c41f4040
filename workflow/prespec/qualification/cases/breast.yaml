prespec: 1
id: breast
title: Reference cases on the German Breast Cancer Study Group's data (R's survival; Royston and Altman 2013)
intent: explanation
data:
  study: {path: gbsg.csv, id: pid}
variables:
  status: {type: binary}
  rfstime: {type: continuous}
  hormon: {type: binary}
  meno: {type: binary}
  nodes: {type: count}
  age: {type: continuous}
  pid: {type: count}
  size: {type: continuous}
  gappy: {type: continuous, from: None if pid % 5 == 0 else size}
  grade: {type: count}
  exit_age: {type: continuous, from: age + rfstime / 365.25}
  low_grade: {type: binary, from: status == 1 and grade < 3}
  high_grade: {type: binary, from: status == 1 and grade == 3}
model: {family: cox, outcome: status, time: rfstime, exposure: hormon, terms: [nodes, age, size]}
validation: {bootstrap: 200}
analyses:
  - {id: stratified, role: sensitivity, reason: "Cox regression, stratified, with Breslow's ties", model: {ties: breslow, strata: [meno]}}
  - {id: lasso, role: exploratory, reason: Cox lasso, model: {exposure: null, terms: [hormon, nodes, age, size]}, penalty: {lambda: 0.02}}
  - {id: imputed, role: sensitivity, reason: Multiple imputation, model: {terms: [nodes, age, gappy]}, missing: {method: impute, imputations: 50}}
  - {id: entry, role: exploratory, reason: Age as the time scale, model: {entry: age, time: exit_age, terms: [nodes]}}
  - {id: fine-gray, role: exploratory, reason: Competing events, model: {family: fine_gray, outcome: low_grade, competing: high_grade}}
  - {id: gray, role: exploratory, based_on: fine-gray, model: {terms: []}, effects: {method: direct, horizon: 1500, test: gray}}
  - {id: matched, role: exploratory, reason: Sets of one age, model: {family: logistic, terms: [nodes], strata: [age]}}
