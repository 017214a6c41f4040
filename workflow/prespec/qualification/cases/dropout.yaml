prespec: 1
id: dropout
title: Reference cases of imputation across visits (fev_data, of R's mmrm)
intent: explanation
data:
  study: {path: fev.csv, id: USUBJID}
variables:
  FEV1: {type: continuous}
  FEV1_BL: {type: continuous}
  AVISIT: {type: categorical, levels: [VIS1, VIS2, VIS3, VIS4]}
  ARMCD: {type: categorical, levels: [PBO, TRT]}
  SEX: {type: categorical, levels: [Male, Female]}
  RACE: {type: categorical, levels: [Asian, Black or African American, White]}
population: [{keep: RACE == 'Asian'}]
model: {family: linear, outcome: FEV1, exposure: ARMCD, terms: [SEX, FEV1_BL, AVISIT, ARMCD:AVISIT], repeated: {visit: AVISIT}}
effects: {}
missing: {method: conditional_mean, assumption: jump_to_reference, reference: PBO}
analyses:
  - {id: copy, role: sensitivity, missing: {assumption: copy_reference}}
  - {id: increments, role: sensitivity, missing: {assumption: copy_increments}}
  - {id: last, role: sensitivity, missing: {assumption: last_mean}}
