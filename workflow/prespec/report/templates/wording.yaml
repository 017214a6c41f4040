# A file of this name in a study's templates replaces the texts that it states, and keeps the rest.
# A study may add `heading`, to rename the columns of tables.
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
  validation: To validate a published model that predicts {{ outcome }}.
  exploration: To explore which variables are associated with {{ outcome }}.
  simulation: To learn by simulation how the planned strategy behaves.
  agree: >
    {{ "The sensitivity analysis reaches" if count == 1 else "Both sensitivity analyses reach" if count == 2
    else "All %d sensitivity analyses reach" % count }} the same conclusion as the {{ main }}{{ " (%d post hoc)" % post_hoc if post_hoc else "" }}.
  disagree: >
    The {{ main }} is not confirmed by {{ others }}. For {{ comparison }}, its result is {{ verdict }}, but {{ how }}.
    So the conclusion depends on how the data are analysed.
  unconfirmed: The {{ analysis }} gave no estimate, so it cannot confirm the {{ main }}.
  fragile: The conclusion of the {{ main }} for {{ comparison }} changes {{ how }}, so it is fragile.
  unadjusted: Verdicts are at each analysis’s planned level. The intervals and the column of p-values are not adjusted for multiplicity.
  rounded: ≈ marks an estimate that is rounded and has no p-value, since the exact one would disclose a participant’s values.
  nominal: “Nominally” marks a test outside the family of hypotheses whose error rate the plan controls.
  amended: Here the primary analysis is as amended, and so post hoc.
  margin: Beside a verdict on non-inferiority, p is that against the margin.
  equivalence: Beside a verdict on equivalence, p is the greater of those against its two margins.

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
  Proportional hazards: Some term’s hazard ratio changes with time, so its estimate is an average over this follow-up.
  Proportional odds: An odds ratio differs between the outcome’s cut-points, so the one reported is an average.
  Matched sets: Some matched sets lack a case or a control, so their {{ participants }} add nothing to the estimates.
  Equal variances: The arms’ variances differ, so model-based intervals and p-values may mislead.
  Expected signs: A coefficient has the opposite sign to that expected, which may mean confounding or a coding error.
  Monte Carlo error: There are too few imputations, so another seed could move the estimate noticeably.
  Convergence of imputation: The imputations had not settled, so the pooled estimates may be biased.
  Outcome regression: The regression beside the effects has no estimates. The effects do not depend on it.
  Positivity: Some {{ participants }} have almost no counterparts in another arm, so the effect rests on extrapolation.
  Weights: A few {{ participants }} carry much of the weight, so the estimate is unstable.
  Balance: The weights have not removed all the confounding that was measured.

note:
  counts_of_visits: Counts and observed values in an arm are of all its visits, not of its participants.
  adjustment_only: The covariates are there only for adjustment, and their coefficients should not be read as effects.
  exploratory: >
    The selected model is exploratory. The same {{ participants }} chose its terms and estimated them, and its intervals
    and p-values ignore that: expect coefficients that are too large, intervals too narrow and p-values too small.
  baseline: Observed values; percentages are of those not missing. Quartiles are type 2, as in SAS.
  at_entry: Values and groups are those at entry, even if they change later.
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
    They are those who agree least with the model, so no valid interval or test can be given without them. The estimate
    shows fragility, and is no better than the analysis’s own.
  tipping_point: "The data cannot say whether such a shift is plausible: that is a matter for subject knowledge."
  specifications: The sets are not independent tests, and are not equally credible.
  changed_defaults: >
    The software’s defaults have changed since this plan was registered. The plan is run as it was registered. The
    current defaults, which hold their error rates in more settings, are shown beside it; they are not pre-specified.
  stale_conclusions: These conclusions are older than the results, which have changed since they were written.
  guidelines: A section named here holds what the plan and the data can say of an item; the rest is for the authors.
  quartile_values: Values of continuous variables are their quartiles.
  difference: In ‘A vs B’, a difference is A less B.
  looks: These intervals and p-values make no allowance for the looks; the verdicts are under Interim looks.
  ratio_at_bound: A ratio has no estimate, or is 0 or ∞, where an arm’s risk or rate is at its bound.
  single_cluster: An estimate that a single cluster or participant decides has no valid interval or test.
  unadjusted_p: These p-values are not adjusted; the verdicts are under Multiplicity.
  observed_arms: Each arm’s own column is as observed, even where the comparison is adjusted.
  data_checks: A violation of the plan stops the run, so none appears here. A caution changes no number.
  decisions: Recorded as each choice was made. Candidates and their statistics are in results.json, under decisions.
  other_checks: Each has the same checks as a primary analysis of its kind; results.json holds the statistics.
  baseline_survival: Where LP is 0, which is its mean in the development data. The model’s file has S(t) at more times.
  raw_output: Coefficients on the link scale, by the plan’s names, to six digits; results.json has them in full.
  ranges: A value outside a stated range, or among no stated level, stops the run.
  reference_level: The first level is the reference, and a binary outcome’s second is the event.
  firth: As the plan provides, the model is fitted by Firth’s method.
  no_terms: The model has no terms; its intercept, if any, is in the raw model output.
  no_adjustment_set: >
    By the plan’s own causal diagram, no measured variables remove all bias from the primary estimate. That is a stated
    limit of the study: the estimate is an adjusted association, and may differ from the effect.
  not_in_diagram: The diagram does not show this analysis’s effect.
  repeated_intervals: >
    Repeated intervals hold their coverage over all the looks together. A repeated p-value is the least overall alpha at
    which this look’s boundary is crossed; one above 0.5 is given as 1.
  early_look: This is an interim look. An estimate that crosses a boundary early tends to overstate the effect.
  missing: Of the whole set, before any exclusion for missing values. The other variables are complete.
  penalised: Penalised coefficients are biased by design, and have no intervals or p-values.
  tuning: The band is one standard error either side, and the dashed line is the λ that was used.
  interactions: Tests of interaction are two-sided, and not adjusted for multiplicity.
  no_curve: These results hold no curve that can be drawn without showing someone’s own time.
  weights: Effective N is the weights’ squared sum over the sum of their squares.
  balance: Each is the largest absolute difference in means between two arms, over the unweighted pooled SD.

plan_document:
  source: >
    This document is written from the plan in the appendix, which is also what the software runs. A change to it after
    registration is an amendment, recorded with its reason. An analysis that is added or changed once its results
    could be known is reported as post hoc, beside the one that was registered.
  signatures: Each is an SSH signature in the register. Whose key made it is checked by prespec verify --signers.
  no_sample_size: "The plan makes no calculation: everyone eligible is analysed."
  cautions: Sparse cells, few events per parameter and collinearity are reported as cautions, and change no model.
  small_levels: Small levels are pooled, or an exact test is used, only by the rules above. Each use is logged.
  covariance: >
    A covariance structure gives way to another only in the order stated above. A primary mixed model is examined with
    plots of its normalised residuals, which change nothing.
  lost_resamples: A resample that gives no estimate is counted and reported, and is not replaced.
  precision: Results are computed and stored at full precision, and rounded only for display.
  rounding: Halves go away from zero. Ratios have two decimals, or more where two would hide a difference.
  kaplan_meier: Confidence intervals are on the log-log scale.

history:
  last_locked: The report’s other tables are of the data as they were last locked.
  first_results: The plan history gives the first results, from before the data were changed.
  rounded: ≈ marks an estimate that is rounded and has no p-value, since beside the others the exact one could give the values of one or two participants.
  exact_lost: ≈ marks the register’s rounded estimate. The exact one was not found in register.estimates, beside the register.
  rehearsal: This is a rehearsal on dummy data. No real data were opened, and nothing was recorded.
  blind: This run is part of a blind review. Its allocation is a dummy, so no comparison of arms is a result.
  post_hoc: The results could have been known when the plan was recorded. Every analysis is post hoc.
  unregistered: The run was recorded, but no analysis is pre-specified.
  entries_left_out: The entries left out hold the hashes of results and documents, or concern other plans.
  times: Times and names are those that the recording computer gave. Hashes are SHA-256, shortened to 12 digits.
  inherited: A change that variations inherit is listed once.
  never_blind: The register shows no stage at which the data were locked and still blind.
  unblinded: The unblinding was then recorded, and no column of the blind data was found to tell the arms apart.
  looks: >
    Each look had its own lock; its share of the planned information is in brackets. The numbers are those that its run
    recorded. The alpha that it spent is carried to this analysis.

methods:
  component_scores: >
    Scores are learnt without the outcome, and afresh in each resample. Each one’s largest loading is positive.
  uncorrected: Intervals and tests are not corrected for a small sample.
  small_sample: Where few observations decide an estimate, its interval and test are corrected, and the report says how.
  simulation: >
    Every analysis is run on the same replicates, by the code that analyses real data, and its model is then tested on
    new data.
  simulated_rule: >
    An analysis brings only its rule for choosing and fitting a model: the predictors replace its terms, and its
    filters, curves, strata, clusters, components and imputation play no part. Tuning folds are random.
  family_at_looks: >
    At each look it is applied to that look’s repeated p-values, which holds the rate over all the looks (Maurer and
    Bretz 2013). A rejection at an earlier look is not carried forward.
  failed_hypothesis: >
    A hypothesis whose analysis fails stays in the family and is not rejected. All other p-values are not adjusted, nor
    is any confidence interval that is not called simultaneous.
  simultaneous: The simultaneous intervals hold their level together.
  complete_cases: Those who lack a value for any variable of the model are left out (complete-case analysis).
  complete_visits: A visit that lacks a value for any variable of the model is left out; the others are kept.
  beside_weighting: The effects come from weighting; the regression that follows is given only for comparison.
  reference_level: A variable with levels is compared with its first level.
  products: The coefficient of a variable in a product holds where its partner is zero or at reference.
  averaged: An average of models has no confidence intervals or p-values.
  weighted_intervals: Intervals and tests are those of the weighted effects.
  plain_sandwich: Standard errors are Liang and Zeger’s plain sandwich, with no allowance for few clusters.
  by_dispersion: >
    Standard errors are model-based, unless {{ test }}. Then they are robust (HC3), and tests are Wald tests. Each fit is
    judged alone.

direct:
  shift_interval: Its interval holds the shifts that the rank-sum test does not reject, by the normal approximation.
  restricted_mean: An arm’s restricted mean survival time (RMST) is the area under its Kaplan–Meier curve.
  survival_risk: An arm’s risk is one less its Kaplan–Meier estimate, with Greenwood’s error and a log-log interval.
  proportion: Each arm’s risk is its observed proportion, with Clopper and Pearson’s exact interval.
  odds_ratio: >
    The odds ratio is Mantel and Haenszel’s, with the interval of Robins, Breslow and Greenland, or a score interval if
    it is 0 or infinite.
  strata: Strata are combined with Mantel–Haenszel weights.
  unadjusted_test: That test is not adjusted for the model’s other terms.
  quartiles: Each arm’s quartiles are Kaplan and Meier’s, with Brookmeyer and Crowley’s log-log intervals.

guide:
  timestamps: >
    To check timestamps and signatures, give prespec verify the authorities (--root) and keys (--signers) that you
    trust. The register’s hash chain alone shows consistency; a timestamp shows that the plan existed by a time, and a
    signature who approved it. Nothing shows that no one saw the data.
  numbers: >
    Numbers are rounded only for display, halves away from zero. Coefficients in results.json are on the link scale, so
    exponentiate them for ratios. Quartiles are type 2, as in SAS; Kaplan–Meier intervals are log-log. Each analysis
    states its set, model and interval method under its heading.
  report: The statistical report. Start with its synopsis; long logs are whole in the HTML.
  plan_document: The plan in words, with empty table shells, for signature.
  register: Each registration, amendment, lock and run, in a hash chain.
  results: "Every result at full precision: the only source of the report’s numbers."
  model: The final model, with which prespec predict scores new data.
  tables: Each table as CSV; list-of-tables.csv gives the numbers, titles and notes.
  estimates: A row for each estimate, at full precision, with ratios as ratios.
  word: The whole report, and its tables alone, editable.

imputation:
  nothing_missing: No one lacks a value that the model needs, so nothing was imputed.
  complete_cases: >
    The complete cases are fitted with the same terms and knots. Missing information is the fraction by which missing
    values lower the precision. The Monte Carlo error is how far another seed would typically move the pooled estimate;
    up to 10% of its standard error is usual.
  chains: >
    Left: the mean imputed value at each iteration, in the first five chains (thin) and over all (thick); the chains
    should mingle, with no trend. Levels are numbered from 0. Right: boxes span the quartiles, and whiskers the 5th to
    95th centiles, or less of a small sample; bars show each level’s share.
  no_follow_up: Those who lack the event, the follow-up or a stratum are left out.
  residuals: >
    A measured outcome is instead its prediction plus the residual of someone with a similar prediction, unless over 5%
    of its values lie at a floor or a ceiling.
  scoring: >
    Whoever is scored has their missing predictors drawn 20 times, from models learnt on the development data that use
    neither the outcome nor auxiliary variables, and the predictions are averaged.

validation:
  net_benefit: Net benefit is true positives per person, less false ones weighted by the odds of the threshold.
  pooled_folds: The folds are too small to compare within, so they are pooled, which lowers C and the slope.

residuals:
  withheld: These results hold no residuals that can be drawn without showing someone’s own.
  reading: If the model is right, the Q-Q plot follows the dashed line and a solid smoothed line is level.
  censoring: Censoring can tilt the deviance residuals’ line even so.
  randomised: Quantile residuals are randomised, with a fixed seed.
  schoenfeld: >
    The solid line is the log hazard ratio at each time, with two standard errors shaded if events are independent; the
    dashed line is the model’s. For a term with several coefficients, the scale is the multiple of its fitted effect.
    Time is spaced by the Kaplan–Meier risk.
  terms_shown: "Shown: any exposure, and the terms with the smallest p."

sample_size:
  no_mean: The plan states no mean and standard deviation, so the precision of the mean is not among the criteria.
  imprecise_risk: The required sample size does not estimate the overall risk to within 0.05; plan for more.
  over_looks: The power is that of crossing a boundary at some look.
  one_test: This is the power of one test alone, with no allowance for the testing strategy.
  no_design_effect: This size is for a simple random sample. The survey’s design effect multiplies it.
  no_incidence: The criteria were derived for one kind of event, and do not show the precision of a cumulative incidence.
  single_events: It takes each participant to have one event at most; events that recur give less power.
  unclustered: It treats the participants as independent, with no allowance for their clusters.

selection:
  full_model: The full model has every candidate, and is fitted to the same data.
  unfinished: Other sizes are not shown, because the search for their best subsets could not finish.
  idle_checks: Checks that changed nothing are shown only where they end the search.
  clustered: Terms are tested by cluster-robust Wald tests, each logged as the χ² with the same p-value.
  design_effects: >
    The search uses the ordinary likelihood, which overstates the evidence for a term that varies between clusters. So each
    chosen term with a design effect above {{ most }} is then dropped, weakest first, if the χ² of its cluster-robust Wald
    test is below what the criterion charges for it.
  not_robust: The search uses the ordinary likelihood, not the robust standard errors.
  separated: A separated model’s likelihood is taken at its limit; Firth’s method is for the final fit.

shrinkage:
  no_terms: No term was selected, so there is no slope to shrink.
  unreliable: So many resamples gave no slope that the factor is unreliable, and probably too large.
  zero: The mean slope was not positive, so the factor is 0 and everyone gets one prediction.

effects:
  crude: Unadjusted estimates are given for comparison.
  by_visit: They are also given at each visit and over all visits, with no adjustment for multiplicity.
  proportions: The risks are the arms’ observed proportions.
  score_intervals: Intervals and tests are by Miettinen and Nurminen’s score method, with no continuity correction.
  relies_on_model: The estimate itself relies on the model’s form.
  randomised: >
    In a randomised trial the estimate is consistent even if the model is wrong; otherwise it relies on the model, and
    on there being no unmeasured confounding.
  effective_score: Intervals and tests are by Miettinen and Nurminen’s score method, at each arm’s effective size.
  weights: Each is weighted by their arm’s share of the whole, divided by their fitted chance of being in that arm.
  weighted_errors: Standard errors come from the influence function, which allows for estimating the weights.
  plain_censoring: Within an arm, censoring is taken to be unrelated to the terms.
  relies_on_propensity: The estimate relies on the propensity model, and on there being no unmeasured confounding.
  leverage: The errors are corrected for leverage, for the sake of small samples.
  satterthwaite: Each estimate has Satterthwaite’s degrees of freedom.
  cluster_df: Intervals use t with G − 1 degrees of freedom.
  standardised_score: >
    Intervals and tests are by Miettinen and Nurminen’s score method, in which each arm has the effective size that its
    standard error implies.
  wald: Intervals are Wald’s, and those of ratios are made on the log scale.
  family: The multiplicity procedure must also reject its hypothesis.

objectives:
  implied_estimand: The plan states no ICH E9(R1) estimand. The analysis implies this one.
  estimand: The plan states the five attributes of ICH E9(R1).
  reworded: These parts were rewritten after the lock, so their words above are post hoc. The registered words follow.
  simulation: The study measures how its analyses perform on simulated data, where the truth is known.

stability:
  turned_off: The plan turns off the assessment of stability.
  not_assessed: The stability of this selection was not assessed.
  half_samples: The bootstrap favours inclusion, so half-samples are shown as a stricter view.
  pairs: The pairs furthest from independence are first. Two terms compete if they are together less often.
  products: The coefficient of a product’s part means one thing beside the product, and another without it.
