"""`knnbench reduce`: a file in, a reduced file out."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from knnbench.cli import main
from knnbench.data import limits
from knnbench.run import training
from knnbench.store.model_file import load_model


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    rng = np.random.default_rng(0)
    is_up = rng.random(300) < 0.4
    frame = pd.DataFrame({"id": [f"p{n}" for n in range(300)]})
    frame["mass"] = (rng.normal(1000, 50, 300) + 300 * is_up).round(1)
    frame["outcome"] = np.where(is_up, "up", "down")
    frame["colour"] = np.where(is_up ^ (rng.random(300) < 0.1), "red", "blue")
    frame.to_csv("data.csv", index=False)
    return frame


def reduce(*flags):
    main(["reduce", "data.csv", "--target", "outcome", "--ignore", "id", *flags])


def test_by_default_it_makes_prototypes_in_the_files_terms(data, capsys):
    reduce("-o", "kept.csv")
    kept, (out, err) = pd.read_csv("kept.csv"), capsys.readouterr()
    assert list(kept) == ["mass", "outcome", "colour"]
    assert all(set(kept[name]) <= set(data[name]) for name in kept)
    means = kept.groupby("outcome").mass.mean()
    assert 850 < means["down"] < 1150 < means["up"] < 1450
    assert f"kept.csv: {len(kept)} prototypes from 300 rows" in out
    assert float(re.search(r"cross-validation of 300 rows: ([\d.]+) % reduced", out)[1]) > 95
    assert f"majority class, 'down', scores {100 * np.mean(data.outcome == 'down'):.2f} %" in out
    assert re.search(r"worst class is '(up|down)'", out)
    assert "Reducing all 300 rows" in err


def test_the_classes_are_written_as_the_file_has_them():
    Path("floats.csv").write_text("x,y\n" + "".join(f"{x},{x // 6}.0\n" for x in range(12)))
    main(["reduce", "floats.csv", "--target", "y", "--method", "1nn", "-o", "kept.csv"])
    assert pd.read_csv("kept.csv", dtype=str).y.tolist() == ["0.0"] * 6 + ["1.0"] * 6


def test_swap_keeps_whole_rows_and_a_seed_repeats(data, capsys):
    for name in ("a.parquet", "b.parquet"):
        reduce("--method", "swap", "--size", "7", "--no-estimate", "-o", name)
    kept = pd.read_parquet("a.parquet")
    assert (
        kept.astype(object).to_numpy().tolist() == data[data.id.isin(kept.id)].to_numpy().tolist()
    )
    assert len(kept) == 7
    assert kept.equals(pd.read_parquet("b.parquet"))
    assert "accuracy" not in capsys.readouterr().out


@pytest.mark.parametrize("labels", [[10, 20, 30], ["a", "007", "8"]])
def test_embeddings(labels):
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=240)
    X = (rng.normal(size=(240, 64)) + 6 * np.eye(64)[classes]) * rng.uniform(1, 9, (240, 1))
    np.save("X.npy", X.astype(np.float32))
    np.save("y.npy", y := np.array(labels)[classes])
    flags = "--labels y.npy --distance cosine --cores 2 --no-estimate -o kept.npz"
    main(["reduce", "X.npy", *flags.split()])
    with np.load("kept.npz") as kept:
        assert kept["y"].dtype.kind == y.dtype.kind
        assert len(kept["X"]) < 12
        assert np.mean(kept["y"][cdist(X, kept["X"], "cosine").argmin(axis=1)] == y) > 0.98


@pytest.mark.parametrize("limit", [2000, 100])
def test_the_estimate_is_of_rows_that_the_method_did_not_see(data, capsys, monkeypatch, limit):
    monkeypatch.setattr(training, "CROSS_VALIDATED_UP_TO", limit)
    noise = np.random.default_rng(1).permutation(data.outcome)
    data.assign(outcome=noise).to_csv("data.csv", index=False)
    reduce("--method", "1nn", "-o", "kept.csv")  # which is right on every row that it has seen
    out = capsys.readouterr().out
    reduced, whole = re.search(r"([\d.]+) % reduced, ([\d.]+) % with", out).groups()
    assert max(float(reduced), float(whole)) < 70
    assert ("60 held-out rows" in out) == (limit == 100)
    assert len(pd.read_csv("kept.csv")) == 300


def printed_accuracy(capsys):
    return float(re.search(r"([\d.]+) % reduced", capsys.readouterr().out)[1])


GENERATOR = """
import numpy as np
from knnbench.toolkit import Prototypes

def select(train, rng, projected=False):
    means = np.array([train.X[train.y == label].mean(axis=0) for label in (0, 1)])
    X = means + 0.05 * (means - means[::-1])  # their nearest levels are all the same
    return Prototypes(X, [0, 1], np.ones(X.shape[1]) if projected else None)
"""


def test_a_named_generator_writes_possible_rows_and_is_estimated_as_written(capsys):
    def rows(count, seed):
        rng, is_up = np.random.default_rng(seed), np.arange(count) % 2 == 0
        words = np.where(rng.random((count, 30)) < 0.03 + 0.4 * is_up[:, None], "a", "b")
        frame = pd.DataFrame(words).add_prefix("x").assign(age=rng.integers(20, 60, count))
        return frame.assign(id=0, outcome=np.where(is_up, "up", "down"))

    (data := rows(300, 0)).to_csv("data.csv", index=False)
    Path("mine.py").write_text(GENERATOR)
    reduce("--method", "mine.py", "-o", "kept.csv")
    kept, new = pd.read_csv("kept.csv"), rows(2000, 1)
    assert all(set(kept[name]) <= set(data[name]) for name in kept)
    words = kept.columns[:30]
    distances = (new[words].to_numpy()[:, None] != kept[words].to_numpy()).sum(axis=2)
    distances = distances + np.subtract.outer(new.age.values, kept.age.values) ** 2 / 39**2
    accuracy = 100 * np.mean(kept.outcome.to_numpy()[distances.argmin(axis=1)] == new.outcome)
    assert accuracy > 65
    assert printed_accuracy(capsys) == pytest.approx(accuracy, abs=6)


def test_a_projection_cannot_be_written_as_rows():
    Path("mine.py").write_text(GENERATOR)
    with pytest.raises(SystemExit, match=r"learns a projection.*`knnbench fit`"):
        reduce("--method", "mine.py", "--params", "{projected: true}", "-o", "kept.csv")
    assert not list(Path().glob("kept*"))


def lattice(rows, seed):
    """Five nominal inputs of three levels, so that most distances are tied."""
    codes = np.random.default_rng(seed).integers(3, size=(rows, 5))
    frame = pd.DataFrame(np.array(["a", "b", "c"])[codes]).add_prefix("x")
    return frame.assign(id=0, outcome=np.where(codes.sum(axis=1) > 5, "high", "low")), codes


@pytest.mark.parametrize("method", ["swap-lvq", "swap", "1nn"])
def test_the_model_searches_the_file_in_its_order(method, capsys):
    lattice(120, 0)[0].sort_values("outcome").to_csv("data.csv", index=False)
    reduce("--method", method, "--no-estimate", "--output=-my file.csv")
    command = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert command[:3] == ["knnbench", "predict", "./-my file.model.npz"]
    kept, named, new = pd.read_csv("-my file.csv"), load_model(Path(command[2])), lattice(400, 1)[0]
    columns = list(named.input_names)
    mismatches = (new[columns].to_numpy()[:, None] != kept[columns].to_numpy()).sum(axis=2)
    inputs = np.transpose(
        [
            list(map(levels.index, new[x]))
            for x, levels in zip(columns, named.level_names, strict=True)
        ]
    ).astype(float)
    first = mismatches.argmin(axis=1)
    np.testing.assert_array_equal(named.model.nearest(inputs, 1).rows[:, 0], first)
    np.testing.assert_array_equal(named.classes[named.model.predict(inputs)], kept.outcome[first])


def test_on_nominal_inputs_the_default_beats_all_rows(capsys):
    (data, codes), (new, new_codes) = lattice(150, 0), lattice(1000, 1)
    data.to_csv("data.csv", index=False)
    reduce("--no-estimate", "-o", "kept.csv")
    kept = pd.read_csv("kept.csv")
    kept_codes = kept.filter(like="x").map("abc".index)

    def accuracy(rows, classes):
        nearest = cdist(new_codes, rows, "hamming").argmin(axis=1)
        return np.mean(classes.to_numpy()[nearest] == new.outcome)

    assert len(kept) < 40
    assert accuracy(kept_codes, kept.outcome) > accuracy(codes, data.outcome)


def test_an_earlier_model_of_the_same_name_is_kept():
    Path("rows.csv").write_text("x,y\n" + "".join(f"{x},{'ab'[x > 5]}\n" for x in range(12)))
    for size, suffix in (4, "csv"), (6, "parquet"):
        flags = f"--target y --method random --size {size} --no-estimate -o kept.{suffix}"
        main(["reduce", "rows.csv", *flags.split()])
    models = [load_model(Path(f"kept.model{age}.npz")).model for age in (".old1", "")]
    assert [len(model.y) for model in models] == [4, 6]


def test_another_file_with_the_models_name_is_refused_before_the_data_is_read():
    Path("kept.model.npz").write_text("mine")
    with pytest.raises(SystemExit, match=r"kept\.model\.npz exists already"):
        main(["reduce", "absent.csv", "-o", "kept.csv"])
    assert Path("kept.model.npz").read_text() == "mine"


def test_the_estimate_settles_ties_in_the_files_order(capsys):
    outcome = np.repeat(["rare", "usual"], [10, 90])
    pd.DataFrame({"id": 0, "x": 1.5, "outcome": outcome}).to_csv("data.csv", index=False)
    reduce("--method", "swap", "-o", "kept.csv")
    assert pd.read_csv("kept.csv").outcome[0] == "rare"
    reduced, whole = re.search(r"([\d.]+) % reduced, ([\d.]+) %", capsys.readouterr().out).groups()
    assert float(reduced) == 10
    assert float(whole) > 50  # the rows that it is compared with are shuffled


def test_a_size_leaves_no_price_to_set(capsys):
    with pytest.raises(SystemExit):
        reduce("--size", "5", "--price", "2", "-o", "kept.csv")
    assert "--price: not allowed with argument --size" in capsys.readouterr().err


def test_it_says_all_that_a_search_needs(data, capsys):
    data.assign(mass=data.mass.mask(data.index == 3)).to_csv("data.csv", index=False)
    reduce(
        *[
            "--method",
            "glvq",
            "--distance",
            "cosine",
            "--scale",
            "range",
            "--no-estimate",
            "-o",
            "kept.csv",
        ]
    )
    advice = capsys.readouterr().out.splitlines()[-3]
    for step in ("cosine", "from 0 to 1", "0 or 1 for each level", "mean or commonest"):
        assert step in advice
    assert advice.count("whole file") == 2  # of which the ranges and the means are taken


def test_ids_and_dates_get_advice_that_this_command_can_take(data, capsys, monkeypatch):
    flags = ["reduce", "data.csv", "--target", "outcome", "--method", "swap", "--no-estimate", "-o"]
    main([*flags, "a.csv", "--nominal-columns", "id"])
    warning = capsys.readouterr().err
    assert "`--ignore`" in warning
    assert "group" not in warning
    with pytest.raises(SystemExit, match=r"'id' has 300 different values.*`--ignore`") as caught:
        main([*flags, "b.csv"])
    assert "group" not in str(caught.value)
    monkeypatch.setattr(limits, "MAX_VALUES", 300 * 300)
    with pytest.raises(SystemExit, match=r"'id' has 300 different values.*limit.*`--ignore`"):
        main([*flags, "b.csv", "--nominal-columns", "id"])
    data.assign(id="2020-01-02").to_csv("data.csv", index=False)
    with pytest.raises(SystemExit, match=r"but a date[^`]*`--ignore`.$"):
        main([*flags, "b.csv"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o data.csv", "exists already"),
        ("-o kept.txt", "must end in one of"),
        ("-o kept.npz", "some inputs are nominal"),
        ("-o k.csv --method swop", "did you mean 'swap'"),
        ("-o k.csv --method ibkmtr", "is a multi-target method"),
        ("-o k.csv --method knn", "reduces no rows. `knnbench fit`"),
        ("-o k.csv --method enn --size 5", "no parameter of enn called 'size'"),
        ("-o k.csv --size -1", "size: it takes int >= 0"),
        ("-o k.csv --size 2.5", "not 2.5"),
        ("-o k.csv --cores 0", "other than 0"),
        ("-o k.csv --distance hvdm --scale none", "takes no `--scale none`"),
        ("-o k.csv --nominal ordinal", "needs the order of the levels of 'colour'"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(flags, message):
    before = Path("data.csv").read_bytes()
    with pytest.raises(SystemExit, match=message):
        reduce(*flags.split())
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"data.csv": before}
