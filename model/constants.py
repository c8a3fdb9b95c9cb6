"""The numbers that decide what the annotation loop does. Those of one model and its training are in its preset."""

# When a retrain is due: backend/projects/reconcile.py
FIRST_MODEL_ANNOTATIONS = 10  # before this many, the phrase memory suggests alone
QUIET_SECONDS = 3  # training waits for so long a pause in the changes, so that a burst of them gives one version
LONGEST_WAIT_SECONDS = 30  # but no longer than this after the first change, or a busy team would never get one

# What a round trains on: model/learning/plan.py. The word counts bound its cost, however large the project is.
HELD_OUT_SHARE = 0.1  # of the texts judge versions. Raising it would judge released models on texts they have learned
SPANS_TO_HOLD_OUT = 20  # with fewer in the held-out texts a score means nothing, so they are trained on too
NEW_WORDS = 28_000  # of texts that the model has not learned; any more wait for the next round
REPLAYED_WORDS = 30_000  # of learned texts, mixed in against forgetting: about as many as NEW_WORDS
FROM_SCRATCH_WORDS = 100_000  # the most for a training from scratch; a larger project adds the rest in later rounds
GROWTH_TO_RESTART = 1.5  # times the words of the last training from scratch; a new one then ends any drift
JUDGED_WORDS = 3_000, 30_000  # a sixth as many held-out words as trained ones are read, within these bounds
REJECTIONS_TO_PAUSE = 3  # in a row, after which waiting texts start no further round until something changes

# How long a warm start trains: model/training/recipe.py
WARM_PASSES = 6  # over the new texts, with at least as many steps again on the replayed ones
WARM_SHARE_OF_STEPS = 0.1  # at least this share of the steps that a training from scratch would take
WARM_FEWEST_STEPS = 45  # fewer do not learn a new label
WARM_LEARNING_RATE = 0.3  # times the preset's, so that what was learned is not undone

# Whether a candidate may serve: model/learning/promotion.py
SPANS_TO_JUDGE = 50  # held-out spans; between SPANS_TO_HOLD_OUT and this, a candidate is scored but not judged
SPANS_TO_JUDGE_A_LABEL = 20  # held-out spans of one label, before that label alone can reject a candidate
STRETCH_CHARACTERS = 250  # the unit that is resampled, because a few long texts would be too small a sample
RESAMPLES = 1000  # enough to tell a share of 0.99
SURE_OVERALL = 0.95  # the share of resamples in which a candidate must be worse, to be rejected
SURE_OF_A_LABEL = 0.99  # the same for one label: higher, as every label is one more chance of a false alarm
SURE_OF_A_DECLINE = 0.99  # the same against the best earlier version, which is the best partly by luck
VERSIONS_KEPT, DAYS_KEPT = 5, 7  # for a rollback: the last versions that served, and the last one of each day

# The phrase memory: model/suggest/memory.py
MEMORY_CHARACTERS = 300_000  # of the latest annotated text; this bounds its size, and the time of its first build
MEMORY_TEXTS_PER_PHRASE = 12  # the latest that contain it; after MEMORY_DECAY, an older one would weigh under 2%
MEMORY_DECAY = 0.7  # a text's weight against the next newer one, as guidelines drift
PHRASE_TOKENS = 96  # the longest phrase that is looked for, in words or in letters; longer spans do not recur

# Spans inside words: model/text/cuts.py
SPANS_TO_CUT = 3  # inside words, in a script with capitals; one or two are slips of the mouse
SHARE_TO_CUT = 0.02  # of a script's spans; the Korean and Hebrew corpora have over 0.25, and the English ones none
SHORTEST_STEM = 3  # letters; a shorter one begins or ends too many other words
LONGEST_WORD_PART = 40  # letters of an affix or a stem, which bounds the time for one very long word

# The vote: model/learning/vote.py and rates.py
USUAL_RATES = 0.3, 0.05  # of missing a span, and of inventing one that tempts; all but the best miss far more
UNHEARD_LOG_ODDS = -1.0  # with those rates, one of two keeps a span, and one of three does not
USUAL_MODEL_VOTE = 0.5  # the factor on the model's log-odds, before the annotations tell more
RATE_PRIOR_SPANS = 30  # that the team's rates weigh as much as for one person, and the usual ones for a team

# Which encoder fits the language: model/encoders/language.py and choice.py
LANGUAGE_PIECES, LANGUAGE_CHARACTERS = 1000, 300  # a sample of so many pieces of text, each of at most this length
ODDS_AGAINST_ENGLISH = 20  # at these, at most 3% of an English corpus passes for foreign, and 98% of a German one
FOREIGN_SHARE = 0.1  # of the text, from which the multilingual encoder gains more on it than it loses on the English
SECONDS_BETWEEN_DOWNLOADS = 3600  # of that encoder, if one fails; offline, each try holds a training up for 25 seconds

# Comparing presets: model/review/contest.py
WORDS_TO_DIVIDE_ONCE = 20_000  # with fewer, two trainings of one preset differ by a point or more
TIMED_WORDS = 1000  # a few batches

# The scorer: model/scoring/
THRESHOLD = 0.5  # the chance from which a suggestion saves more edits than it costs
LOWEST_CHANCE = 0.1  # on the common scale, down to which the network proposes spans, as a low threshold needs them
LOWEST_SCORES = 0.001, 0.01  # the bounds on that in its own scores: lower takes long, and higher gives too few
SUREST = 0.999  # of the network's own scores; on dev files, a higher one is right little more often
COMMON_DEVIATION = 0.3  # of a project's weight from the prior's, for a feature that all projects have
OWN_DEVIATION = 1.5  # the same for one of its own, such as a source; so a bad source is silent within a few tasks
SCORED_TASKS = 300  # the latest, whose rows it is fitted on, and which make each source's record
ROW_DECAY = 0.985  # a task's weight against the next newer one, as a growing model leaves a source less to add

# The common scale of the networks' scores: model/scoring/calibration.py. Fitted on the dev files of five corpora.
SLOPE, SLOPE_TOKENS = 0.4, 5000  # the factor on the log-odds of a network that has learned from so many tokens
SLOPE_GROWTH, LEAST_SLOPE = 0.11, 0.2  # what it gains with the logarithm of that number, and where it starts
UNINFORMED_LOG_ODDS = -0.6  # towards which a slope under 1 draws all scores

# Spans that nest: model/scoring/nesting.py
COMMON_NESTING = 0.1  # the share of a label's spans from which a pair of labels is not rare at all
NESTING_PRIOR_SPANS = 50  # that the rate of all nesting weighs as much as, for one pair of labels

# Slow sources: backend/projects/asking.py and workers/jobs/ask.py
TASKS_TO_RETIRE = 40  # in which the model must have matched one, before that is asked no more
SOURCE_WAIT_SECONDS = 3  # in `/predict`: for an LLM in all, and for a loaded model on this machine for each text
SOURCE_REST_SECONDS = 30  # after a failure, before a source is tried again
LLM_BUDGET = 1000  # calls, unless the operator says otherwise
LLM_EXAMPLES = 300  # the latest annotated texts, of which it is shown the most similar
ASKED_AHEAD = 20  # tasks, of those that are served next
LLM_TEACHING_TASKS = 100  # the most that an LLM labels for the model to learn from

# What a model is taught besides the annotations: model/learning/training_set.py
BORROWED_WORDS, BORROWED_WEIGHT = 30_000, 0.5  # of examples from files and other projects, in one round
GUESSED_WORDS = 6000  # of open tasks that sources have labelled, before any annotation
GUESSED_WEIGHT = 0.3  # of an open task that sources or models have labelled, where an annotated text has 1
HANDOVER = 10  # guessed words that each annotated one replaces; at 1, what a glossary lacks kept recall low
TEXTS_TO_STAND_ALONE = 20  # annotated ones, after which nothing is guessed, however short they are
SPANS_TO_TEACH = 20  # with fewer in those tasks, they teach only that there is nothing to find

# Learning from unlabelled text: model/training/self_training.py and model/learning/plan.py
TEACHERS = 2  # models whose mean labels it; on dev, a third added nothing
UNLABELLED_WORDS = 1000, 40_000  # in the loop: fewer are not worth a training, and more are not fetched
WORDS_TO_REFINE = 1000  # annotated ones; a smaller project has outgrown the result before it is ready
GROWTH_TO_REFINE = 1.3  # times the words at the last refining; under GROWTH_TO_RESTART, so that it comes first

# Relations and attributes: model/runtime/stretches.py and describer.py
RELATION_SPANS = 16  # of the following spans, each span is paired with so many; so pairs grow as a text does
RELATION_TOKENS = 96  # the most from the start of a pair's first span to the end of its last
RELATION_THRESHOLD, ATTRIBUTE_THRESHOLD = 0.3, 0.35  # the scores from which a model alone gives them, chosen for F1
LOWEST_DETAIL = 0.1  # the network's score from which it proposes one

# Choices for the whole text: model/training/choices.py
CHOICE_DEVIATION = 30  # of a weight from the prior's; with much less, the chances are too low after a few dozen texts
CHOICE_TEXTS = 10  # that are added to each value's count, in judging how common it is

# Concepts: backend/projects/concepts.py
LINKED_TASKS = 5000  # the latest, whose concepts the linker learns; this bounds the time of its first build

# Annotations that look random: model/learning/noise.py. Careful work contradicts about 15% of the known phrases, and
# random work about 70%. The first two numbers are the log-likelihood ratios that follow from those shares.
CONTRADICTED, CONFIRMED = 1.5, -1.0  # added to an annotator's suspicion for each known phrase
SUSPICION_LIMIT = 9.0  # at which a run is examined: six contradictions in a row
PHRASES_TO_TELL = 6  # different phrases, before a run can be called random, or consistent with itself
MARKS_TO_EXPECT = 3  # times that a phrase was marked, before leaving it unmarked is a contradiction
SELF_AGREEMENT = 0.7  # the share of its own repeated phrases that a run under new guidelines labels alike
RULE_AGREEMENT = 0.85  # the share of known phrases that fit one mapping of old labels to new, in a relabelling
KNOWN_MARKS = 0.1  # the share of a run's spans that must be known phrases, for such a mapping to count
CHECKED_WORDS = 60_000  # of learned texts, and of waiting ones: over twice NEW_WORDS, so half may be left out

# The order of tasks: model/learning/ranking.py and workers/jobs/rank.py
QUEUE_TASKS = 50  # that are put first
LOW_QUEUE_TASKS = 20  # with fewer that nobody has taken, tasks are ranked again although no new version has come
TAKEN_SECONDS = 86_400  # for which Label Studio locks a task that it has served, so that it is of no use in the queue
SAMPLE_WORDS = 150_000  # read for one ranking; a larger pool is read in turns
RANKED_CHARACTERS = 200_000  # the longest task that is ranked; a longer one would take minutes
SLIGHT_UNCERTAINTY = 0.005  # a span's chance of error up to which it is ignored; nearly all spans are below it
NEAR_DUPLICATE = 0.7  # the share of their words that two texts have in common, from which one of them goes last

# The review's cost: model/review/cross_validation.py and backend/projects/reconcile.py
FOLDS = 3  # each text is read by a model of the other two thirds; with the forecast, that is under five trainings
SPANS_TO_REVIEW = 20  # a model from fewer disagrees with everything
REVIEWED_WORDS = 40_000  # in one turn; a larger project is reviewed in several
REVIEW_GROWTH = 0.2  # the share of tasks that must have changed for a review to follow a training at once
REVIEW_CHANGES = 20  # and the fewest such tasks
REVIEW_SECONDS = 15 * 60  # after which fewer changes are reviewed too

# Findings: model/review/discrepancies.py and findings.py
LOWEST_RIVAL = 0.01  # the model's score from which a span may be what the annotator meant
PREDICTED = 0.4  # the same, from which a span counts as found by the model
LOWEST_FINDING = 0.1  # the chance of an error from which it is listed
LIKELY = 0.5  # the same, from which it counts as an error, and is mended in what is trained on
LEAST_TO_LEARN = 0.3  # the chance of a span from which mended work has it, so that it has about as many as are true
FINDINGS_KEPT = 5000  # the likeliest
USUAL_SLOPE = 0.5  # of the log-odds that people mark a span, against those of a model that never saw the text
LINE_DEVIATIONS = {"slope": 0.25, "offset": 1.5}  # how far a project's line is expected to lie from that one
WEAK_SLOPE = 0.25  # under which the lead is cautioned; a few texts gave at most 0.16, and 6,000 words at least 0.33
MARKS_OF_THE_PRIOR = 20  # what the project's error rate weighs in an annotator's own
TAB_TASKS = 200  # in the Data Manager's tab, each of which is a line of its filter

# The quality of the suggestions: model/review/quality.py
CURVE_HEIGHT, CURVE_POWER = 9, 0.25  # the log-odds of an error fall as the first over the tokens learned to this power
TRAINING_LUCK = 0.06  # the standard error of those log-odds from one training to the next: 1.4 points of F1
CORRECTION_DOUBT = 0.25  # the standard error of a correction, as a share of it
REPLAYED_FOR_QUALITY = 100_000  # words of the latest annotated texts
OPEN_WORDS = 20_000  # of open tasks, that the folds' models read

# The phrases that are proposed for a decision: model/review/proposals.py
PROPOSALS, PROPOSAL_WORDS = 100, 50_000  # so many, from a sample of the open tasks that has so many words

# Who is named: model/review/comparing.py and habits.py
TIMES_THE_ERRORS = 1.5  # that colleagues make
SURE_TO_NAME = 3.0  # standard errors, as each review of each annotator is one more chance of a false alarm
CHANCES_TO_COMPARE = 15  # spans on each side
PERIODS = 6  # the most into which the work is cut, so that people are compared with colleagues of the same time
SHARE_OF_SAME_TIME = 0.4  # of someone's work must have such colleagues, or else it is compared with all
REPEATS_TO_TELL = 15  # phrases that someone met again, before they can be called consistent
STEADY, ERRATIC = 0.88, 0.7  # times the others' consistency on those; spoiling 40% of the spans gives about 0.55
SHARE_OF_EDITS = 0.2  # of those that the suggestions need, up to which someone accepts them unread
FEW_EDITS = 0.03  # and the most that such a person makes for a span
FASTEST_READING = 15  # words a second, which is over three times the usual pace
TASKS_TO_TELL, SHARE_OF_HASTY = 20, 0.8  # without colleagues, so many tasks, and so many unchanged at such a pace
MOST_TO_MEND = 0.5  # more errors for a span than colleagues make; beyond it, the work is left out instead
WEIGHTS = 0.1, 0.9  # the bounds of a suspect annotator's weight in the vote, where the others have 1

# What a lead is shown: model/review/habits.py and outlook.py, and backend/projects/reports.py
TEST_SET_WORDS = 100_000  # the most, as each training scores it
TRIAL_TASKS = 1000  # the latest held-out tasks, with and without suggestions
TASKS_TO_CONTRAST = 5  # of each kind, before the two are compared
LONGEST_TASK_SECONDS = 300  # and a second for each word; any more was a break
TEXTS_TO_FORECAST = 50  # with fewer, the curve is too steep and too rough
FADING = 0.72  # what each doubling of the annotations gains, against the one before
FORECAST_ERROR = 0.007  # the standard error of F1 that comes from the luck of a training, on top of the sample's
WORTH_GOING_ON = 0.02  # the gain in F1 from which twice the annotations are advised
EXAMPLES_OF_A_LABEL = 30  # below which it is named as lacking them
CONFUSIONS_SHOWN = 10  # between two labels, and as many between a label and none
MODEL_ERRORS_SHOWN = 2  # for each of those
AGREEMENT_TASKS = 300  # the latest tasks with several annotations; this bounds the time of a status

# Catching up with Label Studio: workers/jobs/sync.py and fill.py
SYNC_SECONDS = 60  # between fetches of the changed tasks, which bring what webhooks missed
FULL_SYNC_SECONDS = 15 * 60  # between fetches of all tasks; only these show deleted tasks and bulk renames
CLOCK_MARGIN_SECONDS = 120  # each fetch overlaps the last by this much, as Label Studio's clock may differ from ours
ANSWER_SECONDS = 80  # `/predict` leaves the remaining tasks to a worker, as Label Studio drops an answer after 100
FILL_PATIENCE_SECONDS = 1800  # for the empty predictions to appear, as Label Studio stores about six a second
FILL_TASKS = 100  # that are fetched for one turn

# Jobs: backend/projects/jobs.py
LEASE_SECONDS = 30  # after its last renewal, a job's worker is taken for dead and the job is done again
TURN_SECONDS = 15  # the longest that a job reads open tasks at a time, as its worker cannot train meanwhile
RETRY_SECONDS = 10, 600  # the wait after a failure doubles with each one in a row, within these bounds
