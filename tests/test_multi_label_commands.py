"""`fit`, `predict`, `reduce` and `convert` for label sets."""

import re
import shlex
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from knnbench.cli import main
from knnbench.store.model_file import load_model

LABELS = ["=jazz", "pop", "rock"]
INPUTS = pd.DataFrame(np.random.default_rng(0).random((120, 2)).round(3), columns=["beat", "noise"])
Y = pd.DataFrame(INPUTS.to_numpy() @ [[1, 0, 1], [1, 1, 0]] > [1.3, 0.6, 0.5], columns=LABELS)
LISTS = ["|".join(Y.columns[row]) for row in Y.to_numpy()]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    INPUTS.join(Y.astype(int)).to_csv("columns.csv", index=False)
    INPUTS.assign(genres=LISTS).to_csv("lists.csv", index=False)
    INPUTS.to_csv("new.csv", index=False)


def run(command):
    main(shlex.split(command))


def predicted(model, flags=""):
    run(f"predict {model} new.csv -o {model}.parquet {flags}")
    return pd.read_parquet(f"{model}.parquet")


def test_columns_and_lists_are_recognised_and_give_one_model(capsys):
    run("fit columns.csv --target =jazz pop rock --method ml-knn -o columns.npz")
    run("fit lists.csv --target genres --method 1nn -o nearest.npz")
    run("fit lists.csv --target genres --method ml-knn -o lists.npz")
    printed = capsys.readouterr()
    assert "holds lists of labels" in printed.err
    first, _, last = map(float, re.findall(r"On new rows, expect ([\d.]+)", printed.out))
    assert 0.85 < first == last < 1

    by_columns, by_lists = (
        predicted(f"{each}.npz", "--probabilities") for each in ("columns", "lists")
    )
    chances, ones = (by_columns.filter(like=each) for each in ("probability_", "predicted_"))
    assert list(ones) == [f"predicted_{label}" for label in LABELS]
    np.testing.assert_array_equal(ones, chances > 0.5)
    assert np.mean(ones.to_numpy() == Y.to_numpy()) > 0.9
    assert by_lists.filter(like="probability_").equals(chances)
    assert by_lists.predicted.tolist() == ["|".join(Y.columns[row]) for row in ones.to_numpy(bool)]

    explained = predicted("nearest.npz", "--explain")
    assert explained.predicted.tolist() == explained.nearest_1_labels.tolist() == LISTS
    with pytest.raises(SystemExit, match=r"gives no probabilities$"):
        run("predict nearest.npz new.csv --probabilities")


@pytest.mark.parametrize(
    ("flags", "is_labels", "said"),
    [
        ("fit --method random -o kept.model.npz", True, "so they are labels"),
        ("fit --method random --task regression -o kept.model.npz", False, ""),
        ("fit --method mean -o kept.model.npz", False, "add `--task multi-label`"),
        ("reduce --method random -o kept.csv", False, "add `--task multi-label`"),
        ("reduce --method random --task multi-label -o kept.csv", True, ""),
    ],
)
def test_zeros_and_ones_are_labels_or_numbers(flags, is_labels, said, capsys):
    run(f"{flags} columns.csv --no-estimate --target pop rock --ignore =jazz")
    assert load_model(Path("kept.model.npz")).labels == ("pop", "rock") * is_labels
    notes = re.findall("Note: .*", capsys.readouterr().err)
    assert said in notes[0] if said else not notes


def write_arff(name, targets, kind, relation="songs"):
    rows = targets.join(INPUTS)
    kinds = "".join(f"@attribute {each} {kind if each in targets else 'real'}\n" for each in rows)
    text = f"@relation '{relation}'\n{kinds}@data\n{rows.to_csv(header=False, index=False)}"
    Path(f"{name}.arff").write_text(text)
    if relation == "songs":
        labels = "".join(f'<label name="{each}"/>' for each in targets)
        Path(f"{name}.xml").write_text(f"<labels>{labels}</labels>")


@pytest.mark.parametrize(
    ("command", "labels", "classes"),
    [
        ("fit numbers.arff", (), None),
        ("reduce numbers.arff", (), None),
        ("reduce numbers.arff --target pop rock", (), None),
        ("reduce mulan.arff", ("pop", "rock"), None),
        ("fit mulan.arff --target pop", ("pop",), None),
        ("reduce mulan.arff --target pop", (), 2),
        ("fit mulan.arff --target beat", (), None),
        ("reduce meka.arff", ("pop", "rock"), None),
        ("fit lists.parquet --target genres", ("pop", "rock"), None),
        ("fit gaps.csv --target genres", ("pop", "rock"), None),
        ("reduce lists.svm", ("1", "2"), None),
    ],
)
def test_the_kind_of_target_follows_from_the_file(command, labels, classes):
    ones = Y[["pop", "rock"]].astype(int)
    write_arff("numbers", ones * 2.5, "real")
    write_arff("mulan", ones, "{0,1}")
    write_arff("meka", ones, "real", "songs: -C 2")
    INPUTS.assign(genres=[["pop", "rock"], []] * 60).to_parquet("lists.parquet")
    INPUTS.assign(genres=["pop;rock", "", "pop"] * 40).to_csv("gaps.csv", index=False)
    Path("lists.svm").write_text("1,2 1:0.5\n2 1:3\n" * 10)
    output = "kept.csv" if command.startswith("reduce") else "kept.model.npz"
    run(f"{command} --method random --no-estimate -o {output}")
    named = load_model(Path("kept.model.npz"))
    assert (named.labels, len(named.class_names) or None) == (labels, classes)


def test_a_reduced_file_and_its_onnx_graph_predict_as_its_model():
    run("reduce lists.csv --target genres --method mchen --size 12 -o kept.parquet")
    kept = pd.read_parquet("kept.parquet")
    assert len(kept) == 12 and kept.beat.isin(INPUTS.beat).all()
    scaled, rows = (
        (each[list(INPUTS)] / np.ptp(INPUTS, axis=0)).to_numpy() for each in (kept, INPUTS)
    )
    expected = kept.genres[np.square(rows[:, None] - scaled).sum(axis=2).argmin(axis=1)].tolist()
    assert predicted("kept.model.npz").predicted.tolist() == expected

    run("convert kept.model.npz -o kept.onnx")
    ones, _ = onnxruntime.InferenceSession("kept.onnx").run(None, {"X": INPUTS.to_numpy()})
    assert ["|".join(Y.columns[row == 1]) for row in ones] == expected
