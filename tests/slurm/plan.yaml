prespec: 1
id: births
title: Risk factors for low birth weight
intent: exploration
data:
  study: {path: ../data/birthwt.csv, id: subject}
variables:
  low: {type: binary}
  smoke: {type: binary}
  age: {type: continuous}
  lwt: {type: continuous}
  race: {type: categorical, levels: [white, black, other]}
model:
  family: logistic
  outcome: low
  terms: [smoke, age, lwt, race]
selection: {method: backward, criterion: aic}
validation: {bootstrap: 200}
