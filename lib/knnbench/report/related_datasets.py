"""The warning that some data sets of a study were made from the same rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from knnbench.report.wording import listed


def related_datasets_warning(
    datasets: Mapping[str, Mapping[str, Any]], counted: Sequence[str]
) -> Iterator[str]:
    """Yield one line, if any of the `counted` data sets, which enter the tests, share rows."""
    groups: list[set[str]] = []
    for name in counted:
        related = set(datasets.get(name, {}).get("shares_rows_with", []))
        joined = {name}.union(*(group for group in groups if group & related))
        groups = [*(group for group in groups if not group & related), joined]
    names = [listed(sorted(group, key=counted.index)) for group in groups if len(group) > 1]
    if names:
        others = "".join(f", as are {each}" for each in names[1:])
        yield (
            f"{names[0]} are made from the same rows{others}. The tests count them as independent "
            "data sets, so their p-values are too small."
        )
