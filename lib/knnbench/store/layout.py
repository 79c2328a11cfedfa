"""Where files go. Each is a pattern for Snakemake's rules and for `str.format` alike."""

RESULTS = "results"
DOWNLOAD = "resources/downloads/{file}"

# A study's name starts with a letter or a digit, so it is never one of these two.
CACHE = RESULTS + "/_cache"
LOGS = RESULTS + "/_logs"

# `table`, `split` and `run` each end in a fingerprint of all that decides their content.
TABLE = CACHE + "/{table}/table.npz"
PARTS = CACHE + "/{table}/{split}/repeat{repeat}.npz"
STRATA = CACHE + "/{table}/{split}/{run}/repeat{repeat}-strata{numbers}.json"
FOLDS = CACHE + "/{table}/{split}/{run}/repeat{repeat}-folds{numbers}.json"

PLAN_MARK = ".snakemake/knnbench/{study}-{plan}.plan"
COLLECTED = RESULTS + "/{study}/folds.parquet"
REPORT = RESULTS + "/{study}/report.html"
OUTDATED = RESULTS + "/{study}/OUT-OF-DATE.txt"
PARTIAL = RESULTS + "/{study}/partial"


def log_of(pattern: str) -> str:
    """The log of the job that writes `pattern`."""
    return f"{LOGS}/{pattern.removeprefix(CACHE + '/').removeprefix(RESULTS + '/')}.log"
