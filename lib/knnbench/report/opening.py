"""The first screen of a report: the result in two sentences, a leaderboard and the main figures."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from knnbench.measures.measure import Measure
from knnbench.report.conclusions import finding, rank_against_mean
from knnbench.report.costs import Cost
from knnbench.report.document import Block, Cell, Picture, Table, Text, warning
from knnbench.report.figures.canvas import Styles, marker_svg
from knnbench.report.figures.ranks import cd_diagram
from knnbench.report.figures.trade_off import pareto_front, trade_off
from knnbench.report.score_tables import rank_cells, score_cells
from knnbench.report.wording import counted, decimals_apart, decimals_for, listed, number
from knnbench.stats.comparison import Comparison
from knnbench.stats.ties import differences_with_ties

MAX_ON_LEADERBOARD = 12
_LEADERS = 8  # the methods that are shown if there are more, besides the winner's rival


class Standing(NamedTuple):
    """A ranking by the leading measure, with what each method costs."""

    result: Comparison
    measure: Measure
    costs: Sequence[tuple[Cost, pd.Series]] = ()  # each method's mean; the first is the main cost
    baselines: Sequence[str] = ()
    drawn: int = 0  # the number of costs that get a figure

    @property
    def rival(self) -> str | None:
        """The method that the winner is compared with: the best baseline, or the runner-up."""
        others = self.result.ranking[1:]
        return min(others, key=lambda each: each not in self.baselines, default=None)

    def lead(self, method: str, other: str) -> float:
        """Return by how much the mean score of `method` is better than that of `other`."""
        means = self.result.scores.mean()
        gap = differences_with_ties(means[[method]].to_numpy(), means[[other]].to_numpy())[0]
        return float(-gap if self.measure.lower_is_better else gap)


def opening(standing: Standing, styles: Styles, datasets: int, scope: str = "") -> list[Block]:
    """Return the blocks. `datasets` includes incomplete ones, and `scope` states a condition."""
    result, measure = standing.result, standing.measure
    if result.scores.empty:
        return [Text(finding(result, measure.name), "finding")]
    if left_out := datasets - len(result.scores):
        scope += f" (leaving out {left_out} with missing scores)"
    if len(shown := result.ranking) > MAX_ON_LEADERBOARD:
        shown = [each for each in shown if each in (*shown[:_LEADERS], standing.rival)]
    blocks: list[Block] = [headline(standing, scope), _leaderboard(standing, shown, styles)]
    if result.testable:
        blocks.append(cd_diagram(result, styles, measure, shown))
    for cost, means in standing.costs[: standing.drawn]:
        if means.count() > 1:
            blocks.append(_against_cost(standing, cost, means, shown, styles))
    return blocks + warning(*rank_against_mean(result, measure))


def headline(standing: Standing, scope: str = "") -> Text:
    """Say how large the result is, and then how sure it is."""
    measure, winner, rival = standing.measure, standing.result.ranking[0], standing.rival
    mean = standing.result.scores[winner].mean()
    decimals, claims = max(decimals_for(mean, 3), min(measure.decimals, 1)), []
    for cost, means in standing.costs[:1]:
        claims += [cost.phrase.format(cost.text(means[winner]))] * pd.notna(means[winner])
    if rival:
        lead = standing.lead(winner, rival)
        gap = number(abs(lead), decimals_apart(abs(lead), [0], decimals))
        gap += " points" if measure.unit == " %" else measure.unit
        words = ("worse than", "better than") if measure.lower_is_better else ("below", "above")
        claims.append(f"is {gap} {words[lead > 0]} {rival}" if lead else f"is level with {rival}")
        if lead < 0:
            claims = [f"{' and '.join(['ranks first', *claims[:-1]])}, but {claims[-1]}"]
    value = number(mean, decimals) + measure.unit.replace(" ", "\N{NO-BREAK SPACE}")
    size = f"{', and '.join(claims)}, with" if claims else "has"
    size = f"{winner} {size} a mean {measure.name.removeprefix('the ')} of {value}."
    datasets = counted(len(standing.result.scores), "data set") + scope
    return Text(size, "finding", _certainty(standing.result, winner, rival, datasets))


def _certainty(result: Comparison, winner: str, rival: str | None, datasets: str) -> str:
    if rival is None:
        return f"It is the only method, and was scored on {datasets}."
    count, tied = len(result.methods), [each for each in result.leaders if each != winner]
    if result.identical == [result.methods]:
        return f"The {count} methods have the same scores on {datasets}."
    place = f"ranks {'joint ' * bool(tied)}first of {count} methods on {datasets}"
    place += f", with {listed(tied)}" if 0 < len(tied) < 3 else ""
    if not result.testable:
        return f"It {place}, but a test of significance needs more data sets."
    beaten = [worse for better, worse in result.wins if better == winner]
    if not beaten:
        others = rival if count == 2 else "any other"
        return f"No winner is clear: it {place}, but is not significantly better than {others}."
    others = rival if count == 2 else "all the others"
    if len(beaten) < min(3, count - 1):
        others = f"only {listed(beaten)}"
    elif len(beaten) < count - 1:
        others = f"{len(beaten)} of the other {count - 1}, "
        others += f"including {rival}" if rival in beaten else f"though not than {rival}"
    return f"It {place}, and is significantly better than {others}."


def ranked_table(
    result: Comparison, measure: Measure, styles: Styles, columns: dict[str, list[Cell]], note: str
) -> Table:
    """Return the methods in order, with their ranks and means. `columns` follow, in that order."""
    ranks, means = rank_cells(result, result.ranking), result.scores.mean()[result.ranking]
    columns = {measure.title: score_cells(means, measure)} | columns
    names = [Cell(method, marker=marker_svg(styles[method])) for method in result.ranking]
    header = ["Method", f"Mean rank by {measure.name}", *columns]
    title = f"Means over {counted(len(result.scores), 'data set')}, ranked by {measure.name}"
    return Table("means", title, header, [*zip(names, ranks, *columns.values(), strict=True)], note)


def _leaderboard(standing: Standing, shown: list[str], styles: Styles) -> Table:
    result, ranking = standing.result, standing.result.ranking
    costs = {
        cost.title: [Cell(cost.text(each), each) for each in means[ranking]]
        for cost, means in standing.costs
    }
    whole = ranked_table(result, standing.measure, styles, costs, "")
    note = f"{whole.title}." + " Times are per fold." * bool(costs)
    note += f" The table of means has all {len(ranking)} methods." * (shown != ranking)
    rows = [row for row in whole.rows if row[0].text in shown]
    return Table(
        "leaderboard", "Leaderboard", ["Method", "Mean rank", *whole.header[2:]], rows, note
    )


def _against_cost(
    standing: Standing, cost: Cost, means: pd.Series, shown: list[str], styles: Styles
) -> Picture:
    measure, (unit, size) = standing.measure, cost.unit(means.median())
    points = pd.DataFrame({"x": means / size, "y": standing.result.scores.mean()}).dropna()
    named = [m for m in dict.fromkeys([*shown, *pareto_front(points, measure)]) if m in points.x]
    name = f"{measure.slug.removeprefix('test-')}-{cost.slug}"
    within = cost.title if cost.title[1].isupper() else cost.title.lower()
    title = f"{measure.title.removesuffix(' %')} against {within}"
    note = (
        f"{'Down' if measure.lower_is_better else 'Up'} and to the left is better. A method inside "
        "the shaded area is beaten in both means by one on its edge, the Pareto front."
    )
    if unknown := list(means.index[means.isna()]):
        note += f" The {within} of {listed(unknown)} is undefined."
    xlabel = f"{cost.title} {unit if unit in '%' else f'({unit})'}"
    return trade_off(points, xlabel, measure, named, styles, name, title, note)
