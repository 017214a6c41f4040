prespec: 1
id: sample
title: Reference cases on the German Breast Cancer Study Group's data, as a survey with a made-up design
intent: explanation
data:
  study: {path: gbsg.csv, id: pid, survey: {weights: w, cluster: psu, strata: region}}
variables:
  status: {type: binary}
  rfstime: {type: continuous}
  hormon: {type: binary}
  meno: {type: binary}
  nodes: {type: count}
  age: {type: continuous}
  pid: {type: count}
  region: {type: count, from: pid % 7}
  psu: {type: count, from: pid % 3}
  w: {type: continuous, from: (1 + pid % 11) * (1 + 2 * meno)}
model: {family: logistic, outcome: status, exposure: hormon, terms: [nodes, age]}
effects: {method: doubly_robust}
analyses:
  - {id: domain, role: sensitivity, reason: Cox regression in a domain, population: [{keep: age > 60}], model: {family: cox, time: rfstime}, effects: null}
  - {id: treated, role: sensitivity, reason: The effect in the treated, effects: {method: weighted, target: treated}}
  - {id: overlap, role: sensitivity, reason: Overlap weights, effects: {method: weighted, target: overlap}}
