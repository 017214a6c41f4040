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
model: {family: cox, outcome: status, time: rfstime, exposure: hormon, terms: [nodes, age, size]}
validation: {bootstrap: 200}
analyses:
  - {id: stratified, role: sensitivity, reason: "Cox regression, stratified, with Breslow's ties", model: {ties: breslow, strata: [meno]}}
  - {id: lasso, role: exploratory, reason: Cox lasso, model: {exposure: null, terms: [hormon, nodes, age, size]}, penalty: {lambda: 0.02}}
  - {id: imputed, role: sensitivity, reason: Multiple imputation, model: {terms: [nodes, age, gappy]}, missing: {method: impute, imputations: 50}}
