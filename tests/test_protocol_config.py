"""What a config may say of noise, tuning, sizes, sweeps and published tables."""

from pathlib import Path

import pytest

from knnbench.core.errors import InputError
from knnbench.data.table import Shape
from knnbench.plan.config import read_config
from knnbench.plan.resources import fit_needs
from knnbench.report.bibliography import bibliography
from test_planning import REGRESSION, plan

TUNE = {"name": "enn", "tune": {"k": [1, 3]}}
TABLE = "Data set,RSP3,PSO\nIris,94.0,95.5\nPage_Blocks,95.1,\nzoo,90.2,93\n"
LATEX = r"""\begin{table}\caption{Reduction rate (\%)}
\begin{tabular}{lrr}Data & A & B\\
iris & 90.1 & 80.2\\ wine & 91.5 & 85.1\\ \end{tabular}\end{table}"""


@pytest.fixture(autouse=True)
def no_stored_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def methods(*entries):
    return {"methods": list(entries)}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"noise": {"labels": [0, 10]}}, "a share below 1, such as 0.2, and not 10"),
        ({"noise": {"labels": [0.1, 0.1]}}, "non-unique"),
        ({"noise": {"label": [0.1]}}, "did you mean 'labels'"),
        (REGRESSION | {"noise": {"labels": [0.1]}}, "a multi-target study has none"),
        (methods(TUNE | {"tune": {"kk": [1]}}), "no parameter of enn called 'kk'"),
        (methods(TUNE | {"tune": {"k": [1, 0]}}), "parameter k: 0 is less than"),
        (methods(TUNE | {"tune": {"k": [*range(1, 1002)]}}), "1,001 points"),
        (methods(TUNE | {"params": {"k": 3}}), "k is under both `params` and `tune`"),
        (methods(TUNE | {"tune_by": "seconds"}), "no measure to tune by called 'seconds'"),
        (methods(TUNE | {"inner_folds": 1}), "inner_folds: 1 is less than"),
        (methods({"name": "enn", "inner_folds": 5}), "`inner_folds` needs `tune`"),
        (methods({"name": "enn", "ranked": False}), "leave at least one in the ranking"),
        (methods("cnn", {"name": "enn", "size_of": "cnn"}), "`size`, and enn has none"),
        (methods("cnn", {"name": "random", "size_of": "cn"}), "did you mean 'cnn'"),
        (methods({"name": "random", "size_of": "random"}), "circle: random to random"),
        (
            methods("cnn", {"name": "random", "size_of": "cnn", "grid": {"size": [1]}}),
            "size is under both `grid` and `size_of`",
        ),
        (
            methods({"name": "enn", "grid": {"k": [1]}}, {"name": "random", "size_of": "enn"}),
            r"one point of a grid, as 'enn \(k=1\)'",
        ),
        (REGRESSION | methods({"name": "mean", "size_of": "mean"}), "its methods keep no rows"),
        ({"published": {"A": "absent.csv"}}, "published table A: absent.csv is not a file"),
        ({"published": {"A": {"path": "t.csv", "measure": "auc"}}}, "no measure of this study"),
        ({"published": {"A": "t.csv"}, "noise": {"labels": [0.1]}}, "which the study lacks"),
    ],
)
def test_a_fault_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        plan(**settings)


def test_single_values_are_lists_of_one():
    text = (
        "studies: {a: {noise: {labels: 1e-1}, published: {2020: t.csv}, methods: [{tune: {k: 3}}]}}"
    )
    Path("a.yaml").write_text(text)
    assert read_config(Path("a.yaml"))["studies"]["a"] == {
        "noise": {"labels": [0.1]},
        "published": {"2020": "t.csv"},
        "methods": [{"tune": {"k": [3]}}],
    }


def test_the_scheduler_is_told_of_the_search():
    def minutes(entry):
        return fit_needs(plan(methods=[entry]).runs[0], Shape(10**6, 10, 2), 1).runtime

    assert 7 * minutes("enn") <= 1.01 * minutes(TUNE) < 10 * minutes("enn")


def test_ranking_and_published_tables_change_no_fit():
    Path("t.csv").write_text(TABLE)
    other = plan(**methods({"name": "chc", "ranked": False}, "1nn"), published={"A": "t.csv"})
    assert other.fit_files == plan(**methods("chc", "1nn")).fit_files


def published(text, name="t.csv", **entry):
    Path(name).write_text(text)
    datasets = [{"name": "flowers", "dataset": "iris"}, "page-blocks", "wine"]
    settings = {"datasets": datasets, "published": {"A": {"path": name} | entry}}
    return plan(**settings, measures=["accuracy", "kappa"])


def test_a_published_tables_citation_goes_into_the_bibliography():
    tables = published(TABLE, citation="J. Kim & co, 2021.").description["published"]
    assert r"{J. Kim \& co, 2021.}" in bibliography([], "1", {"published": tables})


def test_a_published_table_is_matched_to_the_data_sets():
    (table,) = published(TABLE).description["published"]
    scores = {"RSP3": {"flowers": 94, "page-blocks": 95.1}, "PSO": {"flowers": 95.5}}
    assert (table["scores"], table["measure"]) == (scores, "accuracy")
    (note,) = table["notes"]
    assert "no data set" in note
    assert note.endswith(": zoo.")
    as_fractions = "set;RSP3;PSO\niris;0,94;0,955\npage blocks;0,951;-\n"
    assert published(as_fractions).description["published"][0]["scores"] == scores
    (table,) = published(as_fractions, measure="kappa").description["published"]
    assert table["scores"]["PSO"] == {"flowers": 0.955}
    (table,) = published(TABLE, names={"zoo": "wine"}, ignore=["RSP3"]).description["published"]
    assert table["scores"] == {"PSO": {"flowers": 95.5, "wine": 93}}
    assert published(TABLE).fingerprint != published(TABLE.replace("94.0", "94.1")).fingerprint


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (TABLE, "error-rates.csv", "mentions 'error-rates', and it is taken to hold accuracy"),
        (TABLE, "kappa.csv", "mentions 'kappa'"),
        (TABLE, "Smith balanced accuracy.csv", "mentions 'Smith balanced accuracy'"),
        ("dataset,method,reduction\niris,a,90\niris,b,80\n", "t.csv", "mentions 'reduction'"),
        (TABLE, "smith-f1.csv", "mentions 'smith-f1'"),
        (f"Table 3: Kappa on the test sets,,\n{TABLE}", "t.csv", "mentions 'kappa'"),
        (f"Table 3: Training accuracy,,\n{TABLE}", "t.csv", "mentions 'training accuracy'"),
        (LATEX, "t.tex", "mentions 'reduction'"),
        ("dataset,a,b\niris,95.3,0.94\nwine,96.1,0.95\n", "t.csv", "'b' may hold fractions"),
        ("dataset,a,b\niris,,\nzoo,96.1,95\n", "t.csv", "no score for iris"),
        ("dataset,a,b\nzoo,1,2\n", "t.csv", "pair them, as in `names: {zoo: flowers}`"),
        (TABLE.replace("93\n", "OOM\n"), "t.csv", "such a flag is a key beside `path`"),
    ],
)
def test_a_table_that_may_be_of_something_else_is_refused(text, name, message):
    with pytest.raises(InputError, match=message):
        published(text, name)


def test_a_table_passes_for_an_unusual_first_measure_only_if_it_says_so():
    def measure_of(name, **entry):
        Path(name).write_text(TABLE)
        study = plan(measures=["gmean"], published={"A": {"path": name} | entry})
        return study.description["published"][0]["measure"]

    assert measure_of("smith-gmean.csv") == "gmean"
    assert measure_of("smith.csv", measure="accuracy") == "accuracy"
    for name, message in [("smith.csv", "names no measure"), ("test_accuracy.csv", "mentions")]:
        with pytest.raises(InputError, match=message):
            measure_of(name)


def scores_of(text, **entry):
    return published(text, **entry).description["published"][0]["scores"]


def test_the_chosen_columns_must_name_the_measure():
    both = "dataset,A acc,A red,B acc,B red\niris,95,90,94,80\nwine,96,91,95,81\n"
    assert scores_of(both, score="acc")["B"] == {"flowers": 94, "wine": 95}
    assert scores_of(both, score="red", measure="reduction")["B"] == {"flowers": 80, "wine": 81}
    assert scores_of(f"Accuracy (kappa is in Table 4),,\n{TABLE}") == scores_of(TABLE)
    with pytest.raises(InputError, match="mentions 'red'"):
        scores_of(both, score="red")
    with pytest.raises(InputError, match="mentions 'error'"):
        scores_of("dataset,error\niris,4.7\nwine,3.9\n", keep=["error"])


@pytest.mark.parametrize(
    ("row", "entry", "expected"),
    [
        ("93.3,91", {"measure": "kappa"}, [0.933, 0.91]),
        ("93.3,0.91", {"measure": "kappa"}, [0.933, 0.91]),
        ("0.933,0.91", {"measure": "balance"}, [93.3, 91]),
        ("93.3,0.91", {"unmarked": "fractions"}, [93.3, 91]),
        ("93.3,0.91", {"measure": "reduction", "unmarked": "percent"}, [93.3, 0.91]),
        ("93.3,0", {"measure": "reduction"}, [93.3, 0]),
    ],
)
def test_published_scores_are_put_on_our_scale(row, entry, expected):
    scores = scores_of(f"dataset,a,b\niris,{row}\n", **entry)
    assert [scores[name]["flowers"] for name in "ab"] == expected


LEVELS = "dataset,{},a,b\niris,0,95,94\nwine,0,96,93\niris,{level},75,74\nwine,{level},76,73\n"


def under_noise(text, name="t.csv", **entry):
    Path(name).write_text(text)
    settings = {"noise": {"labels": [0, 0.1, 0.2]}, "published": {"A": {"path": name} | entry}}
    return plan(datasets=["iris", "wine"], **settings).description["published"][0]


@pytest.mark.parametrize(
    ("column", "level"), [("noise", "0.2"), ("Noise (%)", "20"), ("label_noise", "20%")]
)
def test_a_tables_level_of_noise_must_be_ours(column, level):
    text, where = LEVELS.format(column, level=level), {column: level}
    table = under_noise(text, where=where, noise=0.2)
    assert (table["noise"], table["scores"]["a"]) == (0.2, {"iris": 75, "wine": 76})
    assert table["notes"] == [f"Its scores are those where {column} is {level}."]
    assert under_noise(text, where={column: "0"})["scores"]["a"] == {"iris": 95, "wine": 96}
    alone = "".join(line for line in text.splitlines(True) if ",0," not in line)
    assert under_noise(alone, noise=0.2)["scores"] == table["scores"]
    for content, entry in [(text, {"where": where}), (alone, {}), (alone, {"noise": 0.1})]:
        with pytest.raises(InputError, match=f"is {level}, and it is taken to be at `noise: 0"):
            under_noise(content, **entry)


@pytest.mark.parametrize(
    ("text", "name", "entry"),
    [
        (f"Table 5: Accuracy with 20% class noise,,\n{TABLE}", "t.csv", {}),
        (TABLE, "smith_noise20.csv", {}),
        (TABLE.replace("Iris", "Iris (noisy)"), "t.csv", {"names": {"Iris (noisy)": "iris"}}),
        (LEVELS.format("noise", level="high"), "t.csv", {"where": {"noise": "high"}}),
    ],
)
def test_a_table_that_speaks_of_noise_needs_its_level(text, name, entry):
    with pytest.raises(InputError, match=r"mentions noise, .* state its `noise`"):
        under_noise(text, name, **entry)
    assert under_noise(text, name, **entry, noise=0.2)["noise"] == 0.2


def test_a_published_column_without_our_data_sets_is_left_out():
    (table,) = published("dataset,a,b\niris,95,\nzoo,90,91\n").description["published"]
    assert table["scores"] == {"a": {"flowers": 95}}
    assert any("'b' is left out" in note and "none of" in note for note in table["notes"])
