"""The paths of all files, as patterns that both Snakemake's rules and `str.format` accept."""

RESULTS = "results"
DOWNLOAD = "resources/downloads/{file}"
SUITE = "config/openml-suites/{suite}.json"  # the pinned list of an OpenML suite's data sets

# A study's name starts with a letter or a digit, so it cannot clash with these two.
CACHE = RESULTS + "/_cache"
LOGS = RESULTS + "/_logs"

# The wildcards that name folders end in a fingerprint. A `table` folder stands for one set of rows.
# Several files, or versions of the readers, may give those rows, and each is a `reading`.
TABLE = CACHE + "/{table}/table-{reading}.npz"
PARTS = CACHE + "/{table}/{split}/repeat{repeat}.npz"
STRATA = CACHE + "/{table}/{split}/{run}/repeat{repeat}-strata{numbers}.json"
FOLDS = CACHE + "/{table}/{split}/{run}/repeat{repeat}-folds{numbers}.json"
SCORED = CACHE + "/{table}/{split}/{scorer}/{batch}/repeat{repeat}-folds{numbers}.npz"
# The prefix of `run` for a job that fits several runs. Its output is an empty, temporary marker.
BUNDLE = ".several-"
# Records the table that a user's data file last gave, for use when the file itself is absent.
SOURCE = CACHE + "/source-{entry}.txt"

# These are written while Snakemake plans. Each has a folder of its own, because Snakemake lists a
# folder once, and takes any file that appears in it later to be missing.
MARKERS = ".snakemake/knnbench"
PLAN_MARKER = MARKERS + "/{study}-{plan}/study.plan"
REPORT_MARKER = MARKERS + "/{study}/report.mark"
COLLECTED = RESULTS + "/{study}/folds.parquet"
SCORES = RESULTS + "/{study}/scores.parquet"
REPORT = RESULTS + "/{study}/report.html"
OUTDATED = RESULTS + "/{study}/OUT-OF-DATE.txt"
PARTIAL = RESULTS + "/{study}/partial"


def log_of(pattern: str) -> str:
    """Return the log of the job that writes `pattern`."""
    return f"{LOGS}/{pattern.removeprefix(CACHE + '/').removeprefix(RESULTS + '/')}.log"
