"""What a table's own ranks and bold type say of its direction."""

import pandas as pd

_RANK = r"[(\[]\s*([0-9]{1,3}(?:\.[05])?)\s*[)\]]"
_BOLD = r"\*\*|__|<b>|\\textbf|\\mathbf"


def favours_lowest(entries: pd.DataFrame) -> str | None:
    """The sign, if there is one, that the authors took the lowest score for the best."""
    if not entries["text"].str.contains(rf"[(\[]|{_BOLD}").any():
        return None
    rows = entries.groupby(["dataset", "fold"])["value"]
    least, most = rows.transform("min"), rows.transform("max")
    ranks = entries["text"].str.extract(_RANK)[0].astype(float)
    for sign, best in [
        ("ranks", ranks == 1),
        ("bold type", entries["text"].str.contains(_BOLD)),
    ]:
        best &= least < most
        lowest = (entries["value"] == least)[best]
        if best.sum() > max(1, rows.ngroups / 2) and lowest.mean() > 0.8:
            return sign
    return None
