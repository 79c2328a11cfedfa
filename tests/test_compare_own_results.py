"""`compare` on what knnbench itself writes."""

import json
from itertools import product

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from knnbench.cli import main
from knnbench.report.document import Table
from knnbench.report.export import as_csv
from knnbench.report.latex import as_latex
from knnbench.report.study_means import Summary
from knnbench.scores import read_scores
from knnbench.scores.choices import flag
from score_tables import SCORES, Compare, assert_scores, assert_shape
from synthetic_results import AWKWARD, document_of, made_up


@pytest.fixture
def compare(tmp_path, capsys):
    return Compare(tmp_path, capsys)


@pytest.fixture(scope="module")
def report():
    """The scores of a multi-target study, and its report's tables."""
    datasets, methods = ["oak", "-ash", "Ünye", "lime"], [*AWKWARD, "mean"]
    results = made_up("multi-target", datasets, methods, missing=[("Ünye", "mean")])
    results.folds.loc[0, "arrmse"] = float("nan")
    results.folds.loc[results.folds.dataset == "lime", "arrmse"] *= 5000
    tables = {each.name: each for each in document_of(results).blocks() if isinstance(each, Table)}
    return Summary(results).by_dataset("arrmse"), tables


@pytest.mark.parametrize(("suffix", "write"), [("csv", as_csv), ("tex", as_latex)])
def test_a_reports_table_of_scores(compare, report, suffix, write):
    expected, tables = report
    path = compare.saved("\ufeff" + write(tables["arrmse"]), f"arrmse.{suffix}")
    assert_scores(read_scores(path, {}), expected.round(4) if suffix == "tex" else expected)
    result = compare.json(path)
    assert result["lower_is_better"]
    assert result["left_out"] == {"oak": AWKWARD[:1], "Ünye": ["mean"]}


def test_a_reports_table_by_target(compare, report):
    path = compare.saved(as_csv(report[1]["rrmse-by-target"]), "rrmse-by-target.csv")
    result = compare.settled(path, "--fold-column Target")
    assert result["lower_is_better"]
    assert_shape(result, report[0])


def test_folds_give_the_ranks_of_the_report(compare, tmp_path):
    results = made_up("multi-target", ["oak", "ash", "yew", "oak again"], ["ant", "bee", "mean"])
    results.study["datasets"][3]["sample"] = "oak"
    table = pa.Table.from_pandas(results.folds.assign(noise=0.0))
    path = tmp_path / "folds.parquet"
    stored = {"study": json.dumps(results.study), "pair": "1"}
    pq.write_table(table.replace_schema_metadata(stored), path)
    result = compare.json(path, "--score", "arrmse")
    ranks = Summary(results).by_dataset("arrmse")[:3].rank(axis=1).mean()
    assert result["mean_ranks"] == pytest.approx(ranks.to_dict())
    assert result["read"]["ignored"] == {"oak again": "the same rows as 'oak'"}
    assert "--score: 'arrmse'" in compare.refusal(path)
    long = results.folds.melt(["dataset", "method", "fold"], "arrmse", "measure")
    scores = pa.Table.from_pandas(long).replace_schema_metadata({"pair": "1"})
    pq.write_table(scores, tmp_path / "scores.parquet")
    assert compare.json(tmp_path / "scores.parquet")["mean_ranks"] == result["mean_ranks"]


def test_what_a_study_keeps_out_of_its_ranking_stays_out(compare, tmp_path):
    results = made_up("multi-target", ["oak", "ash"], ["ant", "bee", "elk (k=1)", "elk (k=3)"])
    for method in results.study["methods"][2:]:
        method |= {"entry": "elk", "ranked": False}
    table = pa.Table.from_pandas(results.folds)
    path = tmp_path / "folds.parquet"
    pq.write_table(table.replace_schema_metadata({"study": json.dumps(results.study)}), path)
    result = compare.json(path, "--score", "arrmse")
    ranks = Summary(results.part()).by_dataset("arrmse").rank(axis=1).mean()
    assert result["mean_ranks"] == pytest.approx(ranks.to_dict())
    assert list(result["read"]["ignored"]) == ["elk (k=1)", "elk (k=3)"]
    for kept, count in [("elk (k=3)", 3), ("elk", 4)]:
        assert len(compare.json(path, "--score", "arrmse", "--keep", kept)["mean_ranks"]) == count


def test_no_data_set_of_a_study_is_taken_for_a_summary(compare, tmp_path):
    results = made_up("multi-target", ["oak", "ash", "yew", "total"], ["ant", "bee", "elk"])
    errors = results.folds.arrmse.to_numpy().reshape(4, -1)
    folds = results.folds.assign(arrmse=[*errors[:3].flat, *errors[:3].mean(axis=0)])
    table, path = pa.Table.from_pandas(folds), tmp_path / "folds.parquet"
    pq.write_table(table.replace_schema_metadata({"study": json.dumps(results.study)}), path)
    assert compare.json(path, "--score", "arrmse")["datasets"] == ["oak", "ash", "yew", "total"]


def long_scores(path, **levels):
    """`bee` scores higher only under the last of each of the `levels`."""
    keys = {"dataset": ["oak", "ash"], "method": ["ant", "bee"], "repeat": [0], "fold": [0, 1]}
    table = pd.DataFrame(product(*(keys | levels).values()), columns=list(keys | levels))
    last = table.groupby(list(keys)).cumcount(ascending=False) == 0
    table["value"] = 0.5 + (table.method == "bee") * (0.2 * last - 0.1)
    table.to_parquet(path)
    return path


def test_measures_classifiers_and_noise_are_never_averaged(compare, tmp_path):
    levels = {"classifier": ["1nn", "3nn"], "noise": [0, 0.1], "measure": ["seconds", "accuracy"]}
    path = long_scores(tmp_path / "scores.parquet", **levels)
    assert "--score: 'seconds', 'accuracy'" in compare.refusal(path)
    refusal = compare.refusal(path, "--score", "accuracy")
    assert "--where classifier=1nn" in refusal
    assert "--where noise=0" in refusal
    flags = ["--where", "classifier=3nn", "--where", "noise=0.10"]
    assert compare.json(path, *flags, "--score", "accuracy")["mean_ranks"]["bee"] == 1
    assert compare.json(path, *flags, "--where", "measure=seconds")["mean_ranks"]["bee"] == 1


@pytest.mark.parametrize("tuned", ["reduction", "seed"])
def test_tuned_values_are_no_measures_and_no_folds(compare, tmp_path, tuned):
    path = long_scores(tmp_path / "folds.parquet", noise=[0, 0.1])
    folds = pd.read_parquet(path).assign(search_seconds=0.5)
    folds["chosen"] = [json.dumps({tuned: fold}) for fold in folds.fold]
    folds.loc[folds.method == "ant", "chosen"] = None
    folds.to_parquet(path)
    result = compare.settled(path, "--where noise=0", "--score", "value")
    assert result["mean_ranks"] == {"ant": 1, "bee": 2}


def test_the_chosen_level_is_named(compare, tmp_path):
    path = long_scores(tmp_path / "scores.parquet", classifier=["3nn"], noise=[0, 0.1])
    flags = ["--where", "noise=0.1", "--higher-is-better"]
    assert compare.json(path, *flags)["read"]["conditions"] == {"classifier": "3nn", "noise": "0.1"}
    main(["compare", str(path), *flags])
    assert "where classifier is 3nn and noise is 0.1" in compare.capsys.readouterr().out
    assert_scores(compare.read(SCORES.assign(Noise=0.7)).scores)


@pytest.mark.parametrize(
    "names",
    [
        ["0 % noise", "10 % noise", "20 % noise"],
        ["iris", "wine", "iris with 10% label noise"],
        ["oak_noise0.1", "oak_noise0.2", "ash_noise0.1"],
    ],
)
def test_levels_of_noise_are_no_data_sets(compare, names):
    def table(names):
        rows = map(",".join, zip(names, ["91.2,80.4", "73.9,77.5", "64.1,52.8"], strict=True))
        return compare.saved("\n".join(["dataset,ant,bee", *rows]), "t.csv")

    assert "look like levels of noise" in compare.refusal(table(names))
    kept = flag("keep", names[0], names[2 if names[0] == "iris" else 1])
    assert compare.settled(table(names), kept, "--keep", names[0])["datasets"] == names
    one_level = ["glass1 10% noise", "glass2 10% noise", "oak 10% noise"]
    assert compare.json(table(one_level))["datasets"] == one_level


def test_the_mean_over_targets_is_read_unless_one_is_named(compare, tmp_path):
    levels = {"classifier": [None], "noise": [0], "measure": ["rmse"], "target": ["u", "v", None]}
    path = long_scores(tmp_path / "scores.parquet", **levels)
    result = compare.json(path)
    assert result["mean_ranks"] == {"ant": 1, "bee": 2}
    assert "over all targets" in " ".join(result["read"]["notes"])
    assert compare.json(path, "--where", "target=u")["mean_ranks"] == {"ant": 2, "bee": 1}


def test_a_loss_may_be_as_small_as_its_deviation(compare):
    deviations = (SCORES * [0.2, 0.3, 1.1]).add_suffix(" sd")
    assert_scores(compare.read(SCORES.join(deviations)).scores)


def test_coverage_is_a_loss_unless_it_may_be_a_share(compare):
    assert compare.json(compare.saved(SCORES * 6, "coverage.csv"))["lower_is_better"]
    for shares in SCORES, SCORES * 100:
        assert "--higher-is-better" in compare.refusal(compare.saved(shares, "coverage.csv"))
