"""`knnbench predict`: a model and new rows in, the rows with their predictions out."""

import csv
import gzip
import io
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import savemat

from knnbench.cli import main
from knnbench.data import limits
from knnbench.data.new_rows import request
from knnbench.data.tabulate import tabulate
from knnbench.data.user_files import read_own
from knnbench.run.file_details import with_file_details
from knnbench.store.model_file import save_model
from knnbench.tasks.common.lookup import find_task
from own_files import saved, zipped
from trained_models import trained

TRAINING = "id,kind,size,colour\na,low,0,red\nb,high,10,red\nc,mid,4,blue\nd,top,10,blue\n"
NEW = pd.DataFrame({"colour": ["blue", "red", "red"], "size": [3.5, 1.0, 9.0]})
ANSWERS = ["mid", "low", "high"]
MATRIX, LABELS = np.array([[0.0, 0, 0], [0, 5, 0], [5, 0, 5]]), [7, 8, 9]


def fit(content, task="selection", method="1nn", **options):
    """Write model.npz as `knnbench fit` does, without its estimate."""
    Path("training").write_bytes(content.encode() if isinstance(content, str) else content)
    kind = find_task(task).target_kind
    data = read_own(kind, {"format": "file", "options": options}, [Path("training")])
    model = trained(method, task, table=tabulate(data.frame, kind, data.options))
    model = replace(model, target_names=tuple(data.options["target"]))
    save_model(with_file_details(model, data), Path("model.npz"))


@pytest.fixture(autouse=True)
def _model(tmp_path, monkeypatch):
    """Every block has two rows, so that each test also crosses the border between blocks."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(request, "_MOST_BLOCK_ROWS", 2)
    fit(TRAINING, target=["kind"], ignore=["id"])


def predict(content, *flags, output="out.csv"):
    Path("new").write_bytes(content.encode() if isinstance(content, str) else content)
    Path(output).unlink(missing_ok=True)
    main(["predict", "model.npz", "new", "-o", output, *flags])
    if output == "out.csv":
        return pd.read_csv(output, dtype=str, keep_default_na=False)
    return None


def refusal(content, *flags, output="out.csv"):
    with pytest.raises(SystemExit) as stopped:
        predict(content, *flags, output=output)
    assert {path.name for path in Path().iterdir()} == {"training", "model.npz", "new"}
    return str(stopped.value)


def as_parquet(columns):
    return saved(lambda file: pq.write_table(pa.table(columns), file))


def as_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return saved(workbook.save)


CSV = NEW.to_csv(index=False)
ARFF = (
    "@relation r\n@attribute colour {red,blue}\n@attribute size real\n@attribute kind {a}\n@data\n"
)
FORMS = {
    "csv": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "zip": zipped({"new.csv": CSV}),
    "windows": "\ufeffNew rows\r\n\r\nSize ; COLOUR\r\n3,5;blue\r\n1; red \r\n\r\n9;RED",
    "spaces": "colour  size\nblue  3.5\nred 1\n  red 9\n",
    "quotes after spaces": 'size, note, colour\n3.5, "a, b", blue\n1, c, "red"\n9, d, red\n',
    "a partly empty target": "kind,size,colour\n,3.5,blue\nnew,1,red\n?,9,red\n",
    "the inputs by position": "3.5,blue\n1,red\n9,red\n",
    "no target by position": "x,3.5,blue\ny,1,red\nz,9,red\n",
    "all columns by position": "x,,3.5,blue,\ny,low,1,red,\nz,,9,red,\n",
    "parquet": saved(NEW.astype({"colour": "category", "size": "float32"}).to_parquet),
    "packed parquet": gzip.compress(saved(NEW.astype(str).to_parquet)),
    "xlsx": as_workbook([["A title"], list(NEW), *NEW.to_numpy().tolist()]),
    "xlsx by position": as_workbook(NEW.to_numpy()[:, ::-1].tolist()),
    "arff": ARFF + "blue,3.5,?\n% a comment\n{1 1}\nred,9,a\n",
    "records": saved(np.save, NEW.to_records(index=False, column_dtypes={"colour": "U4"})),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_rows_gets_the_same_predictions(form):
    assert predict(FORMS[form]).predicted.tolist() == ANSWERS


@pytest.mark.parametrize(
    "content",
    [
        saved(np.save, MATRIX),
        saved(np.save, np.asfortranarray(MATRIX).astype(">i2")),
        saved(np.save, np.column_stack([MATRIX, [0, 0, 0]])),
        saved(np.save, MATRIX.reshape(3, 3, 1)),
        saved(np.savez, X=MATRIX, y=[0, 0, 0]),
        saved(savemat, {"X": MATRIX}),
        "0\n0 2:5\n1 1:5 3:5 # a comment\n",
        "1:0\n2:5\n1:5 3:5 8:1\n",
        "0 1:0\n0 1:5\n1 0:5 2:5\n",
        "0,0,0\n0,5,0\n5,0,5\n",
        "c3,c2,c1\n0,0,0\n0,5,0\n5,0,5\n",
        ",u,v,w\n0,0,0,0\n1,0,5,0\n2,5,0,5\n",
    ],
)
def test_a_model_of_arrays_matches_columns_by_position(content):
    fit(saved(np.savez, X=MATRIX, y=LABELS))
    assert predict(content).predicted.tolist() == ["7", "8", "9"]


def test_a_target_in_the_first_column_may_be_left_out():
    fit("7,0,0\n8,0,5\n9,5,0\n", header=False, target=["c1"])
    assert predict("0,5\n").to_dict("list") == {"c2": ["0"], "c3": ["5"], "predicted": ["8"]}
    assert predict("7,5,0\n").predicted.tolist() == ["9"]
    assert predict(saved(np.save, [5, 0])).to_dict("list") == {"predicted": ["9"]}
    assert "needs 2 or 3" in refusal("1,2,3,4\n")
    assert "`--no-header`" in refusal("0,1,2\n7,5,0\n")
    assert len(predict("0,1,2\n7,5,0\n", "--no-header")) == 2


@pytest.mark.parametrize(
    "content", ['x\n1,5\n""\n\n9\n', '1.5\n""\n9\n', as_workbook([["x"], [1.5], [], [9]])]
)
def test_a_model_may_have_a_single_input(content):
    fit("x,y\n0,a\n5,b\n10,c\n", target=["y"])
    assert predict(content).predicted.tolist() == ["a", "b", "c"]


def test_the_other_columns_and_all_rows_stay_as_they_are():
    rows = [
        ["id", "size", "note", "colour", "day"],
        ["007", "1.50", "  padded ", "red", "01/02/2024"],
        ["007", "1.50", "  padded ", "red", "01/02/2024"],
        ["", "", "", "", ""],
        ["12345678901234567890123", "-1e-05", 'a "b",\r\nc', "NA", "NA"],
        ["Total", "3", "e\u0301", "red", "-1,5"],
    ]
    csv.writer(text := io.StringIO()).writerows(rows)
    written = predict(text.getvalue())
    assert [list(written)[:-1], *written.to_numpy()[:, :-1].tolist()] == rows
    predict(text.getvalue(), output="out.parquet")
    typed = pq.read_table("out.parquet").to_pydict()
    assert typed["id"] == [row[0] for row in rows[1:]]
    assert typed["size"] == [1.5, 1.5, None, -1e-5, 3]


def test_typed_columns_keep_their_types():
    others = {
        "id": [2**62 + 1, None, 3],
        "day": [date(2024, 2, 1)] * 3,
        "at": [datetime(2024, 2, 1, 13, 30)] * 3,
        "took": [timedelta(hours=1), None, None],
        "tags": [["a"], [], None],
        "v": [[0.5, 1], None, [2.0]],
    }
    content = as_parquet(others | NEW.to_dict("list"))
    predict(content, output="out.parquet")
    assert pq.read_table("out.parquet").drop_columns("predicted") == pq.read_table("new")
    first = [str(2**62 + 1), "2024-02-01", "2024-02-01 13:30:00", "0 days 01:00:00"]
    assert predict(content).iloc[0, :6].tolist() == [*first, "['a']", "[0.5, 1]"]
    predict(content, output="out.xlsx")
    predict(Path("out.xlsx").read_bytes(), output="again.xlsx")
    cells = list(openpyxl.load_workbook("again.xlsx").active.values)[1]
    assert cells[:3] == (str(2**62 + 1), datetime(2024, 2, 1), others["at"][0])
    assert cells[-3:] == (3.5, "mid", "mid")
    predict(content, output="out.npz")
    with np.load("out.npz") as arrays:
        assert (arrays["predicted"].tolist(), arrays["size"].tolist()) == (ANSWERS, [3.5, 1, 9])


def test_text_stays_text_in_spreadsheets(capsys):
    fit("x,y\n0,=a\n5,@b\n", target=["y"])
    content = "x,=note\n0,+cmd\n5,-3\n"
    written = predict(content)
    assert [list(written), *written.to_numpy().tolist()] == [
        ["x", "'=note", "predicted"],
        ["0", "'+cmd", "'=a"],
        ["5", "-3", "'@b"],
    ]
    assert "apostrophe" in capsys.readouterr().err
    predict(content, output="out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active
    assert [(cells[at].value, cells[at].data_type) for at in ("B1", "C2")] == [
        ("=note", "s"),
        ("=a", "s"),
    ]


def test_the_training_file_decides_types_gaps_and_the_decimal_mark():
    training = "x;code;y\n0,5;01;a\n1,3;01;b\n-999;01;c\n1,3;02;d\n"
    fit(training, target=["y"], nominal_columns=["code"], missing=["-999"])
    rows = {"1,250;1": "b", "-999;01": "c", "1.3;2": "d", "0,5;01": "a"}
    for row, answer in rows.items():
        assert predict(f"x;code\n{row}\n").predicted.tolist() == [answer]
    assert "'NA' is not a number" in refusal("x;code\nNA;01\n")


def test_a_decimal_mark_holds_for_later_blocks_but_is_not_guessed():
    content = "size;colour\n3,5;blue\n1;red\n9,000;red\n"
    assert predict(content).predicted.tolist() == ANSWERS
    assert predict(content.replace(",", ".")).predicted.tolist() == ANSWERS
    assert "line 2, column 'size': '9,000' could be" in refusal("size;colour\n9,000;red\n")


def test_list_columns_are_split_as_in_training():
    fit(as_parquet({"v": MATRIX.tolist(), "y": LABELS}), target=["y"], ignore=["v[2]"])
    predict(as_parquet({"v": [*MATRIX.tolist(), None], "y": [1.0] * 4}), output="out.parquet")
    predicted = pq.read_table("out.parquet")["predicted"]
    assert (predicted.type, predicted.to_pylist()) == (pa.float64(), [7, 8, 9, 7])
    assert predict(saved(np.save, MATRIX)).predicted.tolist() == ["7", "8", "9"]
    Path("out.parquet").unlink()
    assert "has 4 numbers, but the model needs 3" in refusal(as_parquet({"v": [[1, 2, 3, 4]]}))


def test_gaps_and_new_levels_are_counted(capsys):
    predict("size,colour\n,green\n?,red\n0,\n1,pink\n")
    notes = capsys.readouterr().err
    assert "3 gaps (2 in 'size', 1 in 'colour')" in notes
    assert "2 values with new levels (2 in 'colour')" in notes
    assert "equally far" in notes
    assert "every input" not in notes
    predict("size,colour\n,\n1,red\n")
    assert "In 1 of the 2 rows, every input is a gap" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("classes", "typed"), [("01 2", ["01", "2"]), ("-1 2", [-1, 2]), ("TRUE FALSE", [True, False])]
)
def test_labels_keep_their_spelling_in_csv_and_get_a_type_in_parquet(classes, typed):
    fit("x,y\n0,{}\n5,{}\n".format(*classes.split()), target=["y"])
    assert predict("x\n0\n5\n").predicted.tolist() == classes.split()
    predict("x\n0\n5\n", output="out.parquet")
    assert pq.read_table("out.parquet")["predicted"].equals(pa.chunked_array([typed]))


def test_labels_that_were_stored_as_text_stay_text():
    fit(as_parquet({"x": [0, 5], "y": ["1", "2"]}), target=["y"])
    predict("x\n0\n5\n", output="out.parquet")
    assert pq.read_table("out.parquet")["predicted"].to_pylist() == ["1", "2"]


def test_whole_classes_of_a_numeric_arff_attribute_stay_whole():
    fit("@relation r\n@attribute x real\n@attribute y integer\n@data\n0,1\n5,2\n")
    assert predict("x\n0\n5\n").predicted.tolist() == ["1", "2"]


@pytest.mark.parametrize("content", ["x,y,z\n0,5,0", "x,y,z,kind\n0,5,0,9", "y,a,b,c\n9,0,5,0"])
def test_an_input_may_have_the_name_of_the_labels_array(content):
    fit(saved(lambda file: np.savez(file, X=MATRIX, y=LABELS)))
    assert predict(content).predicted.tolist() == ["8"]


def test_a_named_column_that_is_left_out_by_its_position_is_reported(capsys):
    fit(saved(lambda file: np.savez(file, X=MATRIX, y=LABELS)))
    predict("id,a,b,c\n1,0,5,0\n")
    assert "'c' was not taken for an input" in capsys.readouterr().err


def test_probabilities_distances_and_explanations():
    written = predict(CSV, "--probabilities", "--neighbours", "2")
    probabilities = written.filter(like="probability_").astype(float)
    assert probabilities.idxmax(axis=1).tolist() == [f"probability_{each}" for each in ANSWERS]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(written.distance.astype(float), [0.05, 0.1, 0.1])
    assert written.nearest_1_row.tolist() == ["3", "1", "2"]
    assert written.nearest_2_class.tolist() == ["top", "high", "low"]
    np.testing.assert_allclose(written.nearest_2_distance.astype(float), [0.65, 0.9, 0.9])
    assert list(predict(CSV, "--distance"))[2:] == ["predicted", "distance"]
    assert list(predict(CSV, "--explain"))[-1] == "nearest_3_distance"
    assert list(predict(CSV, "--neighbours", "9"))[-1] == "nearest_4_distance"


def test_regression_has_a_column_for_each_target():
    training = "x,a,b\n0,1,2\n10,3,6\n"
    fit(training, "multi-target", "ibkmtr", target=["a", "b"])
    written = predict("x\n1\n", "--neighbours", "1").iloc[0]
    assert list(written.index[:3]) == ["x", "predicted_a", "predicted_b"]
    assert written[["nearest_1_row", "nearest_1_target_b"]].tolist() == ["1", "2"]
    assert "no probabilities" in refusal("x\n1\n", "--probabilities")
    fit(training, "multi-target", "mean", target=["b"], ignore=["a"])
    assert predict("x\n1\n").predicted.tolist() == ["4"]
    assert "no nearest" in refusal("x\n1\n", "--distance")


def test_a_column_is_never_overwritten(capsys):
    written = predict("size,colour,Predicted,distance\n0,red,old,far\n", "--distance")
    assert written.iloc[0, 2:].to_dict() == {
        "Predicted": "old",
        "distance": "far",
        "predicted_2": "low",
        "distance_2": "0",
    }
    assert "'predicted_2'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("size,color\n1,red\n", "column 'colour', which is missing. The other columns are 'color'"),
        ("size\n1\n", "column 'colour', which is missing"),
        ("a,b\n1,red\n", "2 columns that are missing"),
        (as_parquet({"size": [1]}), "column 'colour', which is missing"),
        ("size,colour,size\n1,red,2\n", "2 columns are called 'size'"),
        (CSV + "\nred,12 kg\n", "line 6, column 'size': '12 kg' is not a number"),
        (ARFF + "red,1,a\nred,big,a\n", "line 7, column 'size'"),
        (as_parquet({"size": ["1", "2", "x"], "colour": ["red"] * 3}), "row 3, column 'size'"),
        (as_parquet({"size": [[1]], "colour": ["red"]}), "column 'size' holds list"),
        (CSV + "red,1,2\n", "line 5 has 3 values"),
        (CSV.encode() + b"r\xe9d,1\n", "not UTF-8 text (line 5)"),
        (gzip.compress(CSV.encode())[:-9], "not a gzip archive"),
        (saved(NEW.to_parquet)[:-9], "not a Parquet file"),
        (saved(np.save, MATRIX)[:-9], "not a NumPy file"),
        ("size,colour\n", "no rows"),
        ("", "empty"),
    ],
)
def test_bad_rows_are_refused_and_leave_no_file(content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize("output", ["out.xlsx", "out.parquet", "out.npz"])
def test_a_late_error_leaves_no_file_in_any_format(output):
    assert "line 5" in refusal(CSV + "red,x\n", output=output)


def test_files_are_never_overwritten_and_a_damaged_model_is_named():
    Path("new.csv").write_text(CSV)
    with pytest.raises(SystemExit, match="exists already"):
        main(["predict", "model.npz", "new.csv", "-o", "new.csv"])
    with pytest.raises(SystemExit, match=r"new\.csv is damaged, or is not a model"):
        main(["predict", "new.csv", "model.npz"])
    assert Path("new.csv").read_text() == CSV


def test_without_a_file_the_rows_go_to_standard_output(capsysbinary):
    Path("new.csv").write_text("size,colour\n0,red\n")
    main(["predict", "model.npz", "new.csv"])
    assert capsysbinary.readouterr().out == b"size,colour,predicted\n0,red,low\n"


@pytest.mark.parametrize("form", ["csv", "gzip", "parquet", "arff", "records"])
def test_the_limits_of_a_study_apply_only_to_a_block(form, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 4)
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    assert predict(FORMS[form]).predicted.tolist() == ANSWERS
