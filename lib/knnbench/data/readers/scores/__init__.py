"""Tables of scores, as papers and tools give them."""

from knnbench.data.readers.scores.choices import Choices
from knnbench.data.readers.scores.table import ScoreTable, read_score_table, read_scores

__all__ = ["Choices", "ScoreTable", "read_score_table", "read_scores"]
