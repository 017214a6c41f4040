prespec: 1
id: lung
title: Reference cases on a simulated trial with four visits (fev_data, of R's mmrm)
intent: explanation
data:
  study: {path: fev.csv, id: USUBJID}
variables:
  FEV1: {type: continuous}
  FEV1_BL: {type: continuous}
  AVISIT: {type: categorical, levels: [VIS1, VIS2, VIS3, VIS4]}
  ARMCD: {type: categorical, levels: [PBO, TRT]}
  SEX: {type: categorical, levels: [Male, Female]}
model: {family: linear, outcome: FEV1, exposure: ARMCD, terms: [SEX, FEV1_BL, AVISIT, ARMCD:AVISIT], repeated: {visit: AVISIT}}
effects: {weights: equal}
analyses:
  - {id: by-arm, role: sensitivity, model: {repeated: {covariance: ar1_heterogeneous, by_arm: true}}}
  - {id: toeplitz, role: sensitivity, model: {repeated: {covariance: toeplitz, df: satterthwaite}}}
  - {id: symmetric, role: sensitivity, model: {repeated: {covariance: compound_symmetry}}}
