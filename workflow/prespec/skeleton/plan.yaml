# yaml-language-server: $$schema=../config/plan.schema.json
#
# prespec check PLAN       finds mistakes, and opens no data
# prespec rehearse PLAN    runs everything on dummy data
# prespec register PLAN    records the plan, and renders the document that people sign
# prespec lock PLAN        records the final data
# prespec run PLAN         writes the report
prespec: 1
id: $id
title: $title
intent: explanation             # explanation | prediction | exploration
seed: 1
authors: [Study statistician]
objectives: State the question that the primary analysis answers.

data:
  study: $data

$variables
# Filters apply in order, and the report counts the rows that each removes.
# population:
#   - {keep: age >= 18, reason: Adults}

$model
# Each variation inherits the model above, and states only what differs.
# analyses:
#   - id: unadjusted
#     role: sensitivity         # secondary | sensitivity | supplementary | exploratory
#     reason: Shows how much adjustment matters
#     model: {terms: []}
