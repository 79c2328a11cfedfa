"""One class, or several, against the rest."""

import numpy as np
import pandas as pd
import pytest

from direct import command, fits_run
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.data.table import checksum_of, load_table, save_table
from knnbench.plan.config import read_config
from knnbench.store.results import load_results
from own_files import read, resolve, table_of
from scratch import selection


def with_labels(labels):
    return "x,kind\n" + "".join(f"{row}.5,{label}\n" for row, label in enumerate(labels.split()))


def classes_of(table):
    return [table.output_names[label] for label in table.targets]


@pytest.mark.parametrize(
    ("labels", "positive", "expected", "name"),
    [
        ("a b c", ["b"], ["rest", "b", "rest"], "b"),
        ("a b c", ["A"], ["a", "rest", "rest"], "a"),
        ("a b c d", ["c", "a", "C"], ["c or a", "rest", "c or a", "rest"], "c or a"),
        ("a b c d", ["a", "b", "c"], ["a, b or c"] * 3 + ["d"], "a, b or c"),
        ("rest walk run", ["rest"], ["rest", "not rest", "not rest"], "rest"),
        ("1 2 10", [1.0], ["1", "rest", "rest"], "1"),
        ("-1 +1 -1", [1], ["-1", "+1", "-1"], "+1"),
        ("0.5 1.5 2.5", ["1.50"], ["rest", "1.5", "rest"], "1.5"),
        ("FALSE TRUE", [True], ["FALSE", "TRUE"], "TRUE"),
        ("no yes maybe", [False], ["no", "rest", "rest"], "no"),
        ("1 0", [True], ["1", "0"], "1"),
    ],
)
def test_the_classes_become_two(parse, labels, positive, expected, name):
    table = parse(with_labels(labels), positive=positive)
    assert classes_of(table) == expected
    assert table.output_names[table.positive_class] == name


@pytest.mark.parametrize(
    ("labels", "positive", "message"),
    [
        ("a b c", ["d"], "'d', but no row has that class. The classes are 'a', 'b', 'c'"),
        ("a b", ["b", "a"], "names every class.*'a', 'b'"),
        ("yes on off", [True], "could be any of 'on', 'yes'"),
        ("a b ? c", ["a"], "is missing, and a target cannot be"),
        ("? ? ?", ["a"], "is missing, and a target cannot be"),
    ],
)
def test_wrong_labels_are_refused(parse, labels, positive, message):
    with pytest.raises(InputError, match=message):
        parse(with_labels(labels), positive=positive)


def test_typed_labels_and_a_declared_class_without_rows(parse, tmp_path):
    pd.DataFrame({"x": [0.5, 1.5], "kind": [False, True]}).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", target="kind", positive=[True]).positive_class == 1
    arff = "@relation r\n@attribute x real\n@attribute kind {}\n@data\n0.5,1\n1.5,2\n2.5,3\n"
    assert classes_of(parse(arff.format("real"), ".arff", positive=[2])) == ["rest", "2", "rest"]
    with pytest.raises(InputError, match="no row has that class"):
        parse(arff.format("{1,2,3,4}"), ".arff", positive=[4])


def test_the_table_is_that_of_a_file_with_two_classes(parse, tmp_path):
    table, by_hand = parse(with_labels("b a c b"), positive=["b"]), parse(with_labels("p n n p"))
    assert checksum_of(table) == checksum_of(by_hand)
    assert by_hand.positive_class is None
    save_table(table, tmp_path / "table.npz")
    assert load_table(tmp_path / "table.npz").positive_class == 0


def test_a_config_keeps_the_spelling_of_labels(tmp_path):
    (path := tmp_path / "c.yaml").write_text("studies: {s: {datasets: [{positive: [no, 01, 2]}]}}")
    assert read_config(path)["studies"]["s"]["datasets"] == [{"positive": ["no", "01", 2]}]


def test_a_catalogue_set_and_a_task_without_classes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole, one = resolve(dataset="wine-sklearn"), resolve(dataset="wine-sklearn", positive=[2])
    table = table_of(one)
    assert one.shape == (178, 13, 2)
    assert one.table != whole.table
    np.testing.assert_array_equal(
        table.targets == table.positive_class, np.array(classes_of(table_of(whole))) == "2"
    )
    with pytest.raises(InputError, match="`positive` needs classes"):
        resolve("multi-target", dataset="enb", positive=[1])


def test_inspect_counts_the_two_classes(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(with_labels("a b c c"))
    main(["inspect", str(tmp_path / "a.csv"), "--positive", "b"])
    assert "rest   3     75.0 %" in capsys.readouterr().out


def test_a_study_stratifies_counts_and_exports_the_two_classes(folder):
    (folder.path / "a.csv").write_text(with_labels("a b c d " * 2 + "c d " * 6))
    entries = [{"name": each, "path": "a.csv", "target": "kind", "positive": each} for each in "ab"]
    fits_run(folder, selection(entries, ["1nn"]))
    first, second = load_results(folder.path / "results/mine/folds.parquet").study["datasets"]
    assert first["sample"] != second["sample"]
    command(folder, "export", "mine", "b", "1nn", "-o", "kept.csv")
    assert pd.read_csv(folder.path / "kept.csv").kind.value_counts().to_dict() == {
        "rest": 9,
        "b": 1,
    }
