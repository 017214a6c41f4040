prespec: 1
id: seizures
title: Reference cases on the epilepsy trial (R's MASS; Thall and Vail 1990)
intent: explanation
data:
  study: {path: epil.csv, id: subject}
variables:
  y: {type: count}
  many: {type: binary, from: y > 4}
  level: {type: continuous, from: log(y + 1)}
  trt: {type: categorical, levels: [placebo, progabide]}
  base: {type: count}
  x: {type: continuous, from: log(base / 4)}
  period: {type: categorical, levels: [1, 2, 3, 4]}
  subject: {type: count}
  last: {type: count, from: 2 + subject % 3}
  time: {type: count, column: period}
population: [{keep: time <= last, reason: So that participants have unequal numbers of visits}]
model: {family: logistic, outcome: many, exposure: trt, terms: [x, period], random: subject, within: period}
analyses:
  - {id: counts, role: sensitivity, reason: A random intercept for counts,
     model: {family: poisson, outcome: y, standard_errors: model}}
  - {id: linear, role: sensitivity, reason: A random intercept by REML, model: {family: linear, outcome: level}}
  - {id: exchangeable, role: sensitivity, reason: Estimating equations,
     model: {random: null, cluster: subject, working_correlation: exchangeable, cluster_errors: sandwich}}
  - {id: ar1, role: sensitivity, based_on: exchangeable, reason: Autoregressive, model: {working_correlation: ar1}}
  - {id: unstructured, role: sensitivity, based_on: exchangeable, reason: Unstructured,
     model: {working_correlation: unstructured}}
