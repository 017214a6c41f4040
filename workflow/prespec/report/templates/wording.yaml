# A file of this name in a study's templates replaces the texts that it states, and keeps the rest.
# Each text is a Jinja template. All may use {{ participants }}, and some have the further values that they show.

title:
  synopsis: Synopsis
  participants: "{{ participants | capitalize }}"
  validation: Performance
  results: Results
  sensitivity: Sensitivity analyses
  events: Events
  selection: Selection and stability
  final-model: Final model
  simulation: Simulation
  conclusions: The authors’ conclusions
  objectives: Objectives and estimand
  methods: Methods
  history: Plan history
  further-results: Further results
  diagnostics: Diagnostics
  data: Data and variables
  register: The register
  decision-log: Decision log
  raw-output: Raw model output
  plan-text: The plan as {{ "registered" if registered else "run" }}
  software: Software, and how to rerun
  guidelines: Reporting guidelines

synopsis:
  question: Question.
  design: Design.
  participants: "{{ participants | capitalize }}."
  primary: Primary result.
  simulated: Results.
  table: Every planned analysis
  further: Further results.
  cautions: Cautions.
  deviations: Deviations.
  explanation: To estimate the association of {{ exposure }} with {{ outcome }}.
  prediction: To develop and assess a model that predicts {{ outcome }}.
  exploration: To explore which variables are associated with {{ outcome }}.
  simulation: To learn by simulation how the planned strategy behaves.
  agree: >
    {{ "The sensitivity analysis reaches" if count == 1 else "All %d sensitivity analyses reach" % count }} the same
    conclusion as the {{ main }}.
  disagree: >
    The {{ main }} is not confirmed by {{ others }}. For {{ comparison }}, its result is {{ verdict }}, but {{ how }}.
    So the conclusion is not robust to what they change.
  unconfirmed: The {{ analysis }} gave no estimate, so it cannot confirm the {{ main }}.
  fragile: The conclusion of the {{ main }} for {{ comparison }} changes {{ how }}, so it is fragile.
  unadjusted: Verdicts are at each analysis’s planned level. Intervals and p-values are not adjusted for multiplicity.
  nominal: “Nominally” marks a test outside the family of hypotheses whose error rate the plan controls.

verdict:
  significant: Significant
  not_significant: Not significant
  nominal: Nominally significant
  non_inferior: Non-inferior
  nominally_non_inferior: Nominally non-inferior
  not_non_inferior: Non-inferiority not shown
  equivalent: Equivalent
  nominally_equivalent: Nominally equivalent
  not_equivalent: Equivalence not shown
  not_tested: "Not tested: the sequence stopped"
  exploratory: Exploratory
  no_estimate: No estimate
  failed: "Failed: {{ cause }}"

# What follows from a check that raised a caution, by the check's title. Any other check gives its own message.
caution:
  Missing values: Where a gap excludes {{ participants }}, the results are biased unless those left are like the rest.
  Rows per parameter: There are few {{ participants }} for so many terms, so estimates may be unstable and too extreme.
  Events per parameter: There are few events for so many terms, so estimates may be unstable and too extreme.
  Collinearity: Some terms nearly restate each other, so their separate effects are poorly determined.
  Influence: One participant moves an estimate markedly, so that estimate is fragile.
  Separation: An estimate was infinite, so it comes from Firth’s method and shows direction better than size.
  Sparse cells: Some estimates rest on very small counts, so they and their intervals are unreliable.
  Proportional hazards: A hazard ratio changes with time, so the one reported is an average over this follow-up.
  Proportional odds: An odds ratio differs between the outcome’s cut-points, so the one reported is an average.
  Matched sets: Some matched sets lack a case or a control, so their {{ participants }} add nothing to the estimates.
  Equal variances: The arms’ variances differ, so model-based intervals and p-values may mislead.
  Expected signs: A coefficient has the opposite sign to that expected, which may mean confounding or a coding error.
  Monte Carlo error: There are too few imputations, so another seed could move the estimate noticeably.
  Convergence of imputation: The imputations had not settled, so the pooled estimates may be biased.
  Outcome regression: The regression beside the effects has no estimates. The effects do not depend on it.
  Positivity: Some {{ participants }} have almost no counterparts in another arm, so the effect rests on extrapolation.
  Weights: A few {{ participants }} carry much of the weight, so the estimate is unstable.
  Balance: The arms still differ after weighting, so some confounding may remain.

note:
  counts_of_visits: Counts and observed values in an arm are of all its visits, not of its participants.
  adjustment_only: The covariates are there only for adjustment, and their coefficients should not be read as effects.
  exploratory: >
    The selected model is exploratory. The same {{ participants }} chose its terms and estimated them, and its intervals
    and p-values ignore that: expect coefficients that are too large, intervals too narrow and p-values too small.
  baseline: Observed values; percentages are of those not missing. Quartiles are type 2, as in SAS.
  shells: >
    The report gives its results in these tables, or in plots that print them. Each x stands for a digit, and … for what
    only the data can name. An estimate whose decimals the plan does not set follows the numerical conventions. A table
    is left out of the report if it would be empty. The report adds its checks of the data and of the models, and its logs.
  flow: Each exclusion is counted at the first step that applies.
  e_values: >
    An unmeasured confounder could explain the estimate away only if, beyond the terms of the model, it were associated
    with the exposure or the outcome by a risk ratio of at least the E-value; it could do so if both associations were
    that strong. The E-value of the limit is the strength that would make the interval include no effect, and is 1 if it
    does already. E-values say nothing of selection bias or measurement error.
  influential: >
    They are those who agree least with the model, so without them the interval is too narrow. It shows fragility, and
    is no better estimate.
  tipping_point: "The data cannot say whether such a shift is plausible: that is a matter for subject knowledge."
  specifications: The sets are not independent tests, and are not equally credible.
  changed_defaults: >
    The software’s defaults have changed since this plan was registered. The plan is run as it was registered. The
    current defaults, which hold their error rates in more settings, are shown beside it; they are not pre-specified.
  stale_conclusions: These conclusions are older than the results, which have changed since they were written.
