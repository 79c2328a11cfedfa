"""`knnbench export`: the rows that a stored run kept."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from direct import fits_run
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.data.writers import write_frame
from scratch import selection


def test_a_reduced_set_has_the_selected_rows_as_the_file_has_them(folder, monkeypatch):
    data = pd.read_csv(folder.data)
    data.insert(0, "patient", [f"p{number}" for number in range(len(data))])
    data.loc[::7, "b"] = np.nan
    data.to_csv(folder.data, index=False, sep=";", decimal=",")
    own = folder.own | {"name": "own", "ignore": ["patient"]}
    fits_run(folder, selection([own], ["random"], split={"folds": 3, "repeats": 2}))
    monkeypatch.chdir(folder.path)

    def export(*arguments):
        main(["export", *arguments, "--configfile", "mine.yaml"])

    (rows,) = folder.folds().query("repeat == 1 and fold == 2").selected_rows
    expected = data.iloc[rows].reset_index(drop=True)
    for suffix, read in {
        "csv": pd.read_csv,
        "xlsx": pd.read_excel,
        "parquet": pd.read_parquet,
    }.items():
        export("mine", "own", "random", "--fold", "2", "--repeat", "1", "-o", f"kept.{suffix}")
        pd.testing.assert_frame_equal(
            read(f"kept.{suffix}").astype(object), expected.astype(object)
        )

    def refuses(message, *arguments):
        with pytest.raises(SystemExit, match=message):
            export("-o", "refused.csv", *arguments)

    refuses("did you mean 'random'", "mine", "own", "randum")
    refuses("did you mean 'own'", "mine", "onw", "random")
    refuses("no fold 3; they run from 0 to 2", "mine", "own", "random", "--fold", "3")
    refuses("is a group", "quickstart", "own", "random")
    refuses("selects no rows", "quickstart-multi-target", "own", "random")
    refuses("run the study first", "quickstart-selection", "iris", "chc")
    refuses("must end in", "mine", "own", "random", "-o", "kept.txt")
    refuses("exists already", "mine", "own", "random", "-o", folder.data.name)
    data[::-1].to_csv(folder.data, index=False)
    refuses("has changed since", "mine", "own", "random")
    assert not (folder.path / "refused.csv").exists()


def test_text_stays_text(tmp_path):
    words = ["=1+1", "-1", "+", "-2+3", "#N/A", "é"]
    frame = pd.DataFrame({"@name": pd.Categorical(words), "x": -np.arange(1.0, 7)})

    assert "apostrophe" in write_frame(frame, tmp_path / "a.csv")[0]
    written = pd.read_csv(tmp_path / "a.csv", keep_default_na=False)
    assert list(written["'@name"]) == ["'=1+1", "-1", "+", "'-2+3", "#N/A", "é"]
    assert list(written.x) == list(frame.x)

    assert write_frame(frame, tmp_path / "a.xlsx") == []
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(w, "s") for w in ["@name", *words]]

    with pytest.raises(InputError, match="control characters"):
        write_frame(pd.DataFrame({"a": ["\x01"]}), tmp_path / "b.xlsx")
    assert not (tmp_path / "b.xlsx").exists()
