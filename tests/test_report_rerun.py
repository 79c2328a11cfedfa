"""A reader can repeat a study, or a comparison, from its page alone."""

import html
import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from direct import Plan, fits_run, forked
from knnbench.cli import main
from knnbench.home import HOME
from knnbench.plan.config import read_config
from knnbench.report.rerun_instructions import as_yaml, how_to_install, rerun_instructions
from knnbench.report.study_means import Summary
from knnbench.run import provenance
from knnbench.store.results import load_results
from scratch import Folder, selection
from synthetic_results import made_up, read_export, skip_drawing

OWN = '''"""Every few rows."""
import numpy as np

def select(train, rng, step=2, start=0, tag=""):
    assert tag == "1e-3"
    return np.arange(len(train.y)) % step == start
'''


def listings(page):
    return [html.unescape(each) for each in re.findall(r"(?s)<pre[^>]*>(.*?)</pre>", page)]


@pytest.mark.parametrize("snakemake", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_pages_config_and_commands_reproduce_its_tables(
    folder, tmp_path, monkeypatch, snakemake
):
    skip_drawing(monkeypatch)
    (folder.path / "few.py").write_text(OWN)
    methods = [
        {"name": "few.py", "params": {"tag": "1e-3"}, "grid": {"start": [1], "step": [3]}},
        {"name": "010", "method": "random", "classifier_k": 3},
    ]
    datasets = [folder.own, {"name": "no", "dataset": "iris-sklearn", "scale": "standard"}]
    study = selection(datasets, methods, split={"folds": 2, "seed": 7}, folds_per_job=2)
    (folder.path / "mine.yaml").write_text(as_yaml({"studies": {"first": study}, "run": ["first"]}))
    fits_run(folder, name="first", report=True)
    page, tables = folder.report("first"), folder.path / "results/first/tables"
    commands, config, _ = listings(page)
    assert config == (tables.parent / "config-as-run.yaml").read_text()

    reader = Folder(tmp_path / "reader")
    (reader.path / "config-as-run.yaml").write_text(config)
    for program, *arguments in map(shlex.split, commands.splitlines()):
        if program == "knnbench":
            forked(reader, main, arguments)
        elif program == "cd":
            reader.path /= arguments[0]
            for name in html.unescape(re.search(r"repeat: (.*)\.</p>", page)[1]).split(" and "):
                shutil.copy(folder.path / name, reader.path)
        elif program != "snakemake":
            reader.execute([program, *arguments])
        elif snakemake:
            reader.execute([Path(sys.executable).with_name(program), *arguments])
        else:  # the same jobs, from the same config/config.yaml
            (reader.path / "mine.yaml").write_text("mirror: null")
            fits_run(reader, name="first", report=True)
    timed = "seconds", "means", "leaderboard"
    timeless = [each for each in tables.glob("*.csv") if each.stem not in timed]
    assert tables / "test-accuracy.csv" in timeless
    for path in timeless:
        assert read_export(path) == read_export(reader.path / path.relative_to(folder.path))

    own, iris = read_export(tables / "datasets.csv")
    assert (iris["Catalogue name"], iris["Scale"], own["Scale"]) == (
        "iris-sklearn",
        "standard",
        "range",
    )
    few, sample = read_export(tables / "parameters.csv")
    assert (few["What it is"], few["classifier_k"]) == ("Every few rows.", "1")
    assert (sample["Method"], sample["classifier_k"]) == ("random", "3")
    assert "scikit-learn" in [row["Library"] for row in read_export(tables / "versions.csv")]
    assert "author = {R. A. Fisher}" in (tables.parent / "references.bib").read_text()


def test_a_config_reads_back_as_it_was(tmp_path):
    texts = ["1e-3", "0o7", "010", "1_0", "no", "null", "~", "", "1:30", "a: b #c", "ü\n", "1nn"]
    params = {"z": texts, "a": [1e-05, 1e22, 3.0, 3, None, True], "on": {"1e3": 1}}
    config = {"studies": {"1e3": {"methods": [{"name": "few.py", "params": params}]}}}
    (tmp_path / "config.yaml").write_text(as_yaml(config), encoding="utf-8")
    assert repr(read_config(tmp_path / "config.yaml")) == repr(config)


def test_the_page_names_the_classes_that_a_reader_must_have():
    results = made_up("selection", ["oak"], ["ant", "bee"])
    results.study["config"] = {"datasets": [], "methods": []}
    results.study["methods"][0]["method"] = "imblearn.under_sampling.TomekLinks"
    for path in ("own.Mine", "sklearn.svm.SVC"):
        results.study["classifiers"][path] = {"method": path}
    said = rerun_instructions(Summary(results))[0].text
    assert said.endswith("in that folder: imblearn.under_sampling.TomekLinks and own.Mine.")


def test_results_of_version_1_say_what_they_do_not_record():
    [note] = rerun_instructions(Summary(load_results(HOME / "tests/stored/v1/selection.parquet")))
    assert "not record the study's config and the results by class." in note.text


def test_a_comparisons_command_reproduces_its_page(tmp_path, monkeypatch):
    source = tmp_path / "it's; $x.csv"
    source.write_text("set,k,method,loss\n" + "".join(
        f"{name},{k},{method},{score * k}\n"
        for k in (1, 2) for name in ("oak", "-ash") for method, score in [("a", 3), ("b", 5)]
    ))  # fmt: skip
    flags = ["--higher-is-better", "--where", "k=2", "--ignore=-ash", "--alpha", "0.1"]
    main(["compare", str(source), *flags, "-o", str(tmp_path / "first/report.html")])
    page = (tmp_path / "first/report.html").read_text()
    monkeypatch.chdir(tmp_path)
    main(shlex.split(listings(page)[0])[1:])
    assert (tmp_path / "report.html").read_text() == page
    assert str(tmp_path) not in page


def test_the_page_names_every_module_of_the_users_without_the_machines_paths(folder, tmp_path):
    outside = tmp_path.with_name(f"{tmp_path.name}-private")
    files = {
        "code/few.py": f"import sys\nsys.path.append({str(outside)!r})\n"
        "import far, helper, importlib\n"
        "def select(train, rng):\n    importlib.import_module('late')\n    return train.y < 9",
        "code/helper.py": "import deep",
        "code/deep.py": "", "code/late.py": "", "code/unused.py": "", "weights.txt": "",
        "own.py": "import rule\nfrom sklearn.dummy import DummyClassifier\n"
        "class Mine(DummyClassifier): ...",
        "rule.py": "", outside / "far.py": "",
    }  # fmt: skip
    for name, text in files.items():
        (folder.path / name).parent.mkdir(exist_ok=True)
        (folder.path / name).write_text(text)
    method = {"name": "code/few.py", "depends": ["weights.txt"]}
    plan = Plan(folder, selection(["iris-sklearn"], [method], classifiers=["own.Mine"]))
    plan.finish()
    results = load_results(folder.path / "results/mine/folds.parquet")
    said = rerun_instructions(Summary(results))[0].text
    assert set(re.split(", | and ", re.search(r"repeat: (.*?)\. Its", said)[1])) == {
        *("code/few.py", "code/helper.py", "code/deep.py", "code/late.py"),
        *("weights.txt", "own.py", "rule.py"),
    }
    assert "outside its folder: far.py." in said
    assert tmp_path.name not in json.dumps(results.study)


GIT = {"vcs_info": {"vcs": "git", "commit_id": "1f2e3d"}}


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (GIT | {"url": "https://ann:secret@a.example/k.git"}, "git+https://a.example/k.git@1f2e3d"),
        (GIT | {"url": "https://secret@a.example/k.git"}, "git+https://a.example/k.git@1f2e3d"),
        (GIT | {"url": "ssh://git@a.example/k.git"}, "git+ssh://git@a.example/k.git@1f2e3d"),
        (GIT | {"url": "file:///home/secret/k"}, "its repository at commit 1f2e3d"),
        ({"archive_info": {}, "url": "https://a.example/k.whl?secret"}, "https://a.example/k.whl`"),
        ({"archive_info": {}, "url": "file:///home/secret/k.whl"}, "the file k.whl"),
        ({"dir_info": {"editable": True}, "url": "file:///home/secret"}, "the source folder"),
        (None, "not on PyPI"),
    ],
)
def test_where_to_get_knnbench(monkeypatch, record, said):
    installed = SimpleNamespace(read_text=lambda name: record and json.dumps(record))
    monkeypatch.setattr(provenance.metadata, "distribution", lambda name: installed)
    origin = provenance.installed_from()
    assert said in how_to_install("1.2", origin)
    assert "secret" not in json.dumps(origin)
