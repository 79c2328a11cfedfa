"""Entries that stand for several data sets: patterns of files, and OpenML suites."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from direct import command, fits_run
from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.data import limits, openml
from knnbench.data.download import download
from knnbench.engine.project import Project
from knnbench.engine.status import describe_status
from knnbench.home import HOME
from knnbench.plan.data_collections import expand
from knnbench.plan.study_data import plan_data
from knnbench.store import layout
from knnbench.store.results import load_results
from own_files import ARFF, CATALOGUE, CSV, table_of
from scratch import selection

PIN = Path("config/openml-suites/9.json")
SUITE = {"openml_suite": 9}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names, text=CSV):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def members(path, study=None, **keys):
    entries, _ = expand({"path": path, **keys}, study or {}, None)
    return [(each["name"], each["path"]) for each in entries]


def planned(*entries, **settings):
    study = {"task": "selection", "datasets": list(entries), "methods": ["1nn"], **settings}
    return plan_data("mine", study, CATALOGUE, False, read_collections=True).datasets


def project(mirror=None, **studies):
    studies = {name: selection(entries, ["1nn"]) for name, entries in studies.items()}
    config = {"run": list(studies), "groups": {}, "mirror": mirror, "time_limit": None}
    return Project(config | {"studies": studies}, HOME)


def test_files_are_named_in_order_and_leftovers_are_skipped():
    files = {"a [1]": "a [1].csv", "b v1.2": "b v1.2.csv.gz", "é": "e\u0301.csv", "表": "表.CSV"}
    leftovers = ["~$a.xlsx", ".~lock.a.csv#", "._a.csv", "a.csv~", "Thumbs.db", "sub/c.csv"]
    write(*(f"d [x]/{name}" for name in [*leftovers, *reversed(files.values())]))
    assert members("d [x]/*") == [(name, f"d [x]/{file}") for name, file in files.items()]


def test_equal_stems_are_told_apart():
    write("d/a/x.csv", "d/b/x.csv", "d/b/y.csv", "d/z.arff", "d/z.csv", "d/.git/w.csv")
    assert [name for name, _ in members("d/**")] == ["a/x", "b/x", "y", "z.arff", "z.csv"]
    write(os.fsdecode(b"e/\xe8.csv"), os.fsdecode(b"e/\xe9.csv"))  # not UTF-8
    assert len({name.encode() for name, _ in members("e/*")}) == 2


def test_a_studys_own_output_is_not_matched():
    write("a.csv", "results/mine/tables/means.csv")
    assert members("**/*.csv") == [("a", "a.csv")]
    assert members("results/**/*.csv") == [("means", "results/mine/tables/means.csv")]


def test_an_existing_file_is_not_a_pattern():
    write("a[1].csv", "a1.csv", "a*.csv")
    assert members("a[1].csv", name="mine") == [("mine", "a[1].csv")]
    assert members("a*.csv") == [("a*", "a*.csv")]


def test_a_prefix_exclusions_and_shared_options():
    write("a.csv", "b [1].csv", "c-old.csv", "d.csv", "e.csv")
    entry = {"path": "*.csv", "target": "kind", "positive": ["no"], "distance": "manhattan"}
    datasets = planned(entry | {"name": "raw", "exclude": ["b [1]", "*-old", "d.csv", "*.tmp"]})
    assert [data.name for data in datasets] == ["raw-a", "raw-e"]
    assert {(data.metric.distance, table_of(data).positive_class) for data in datasets} == {
        ("manhattan", 1)
    }


def test_keels_folds():
    for name in ("iris", "ecoli-0_vs_1"):
        folds = (f"k/{name}/{name}-2-{n}{role}.dat" for n in (1, 2) for role in ("tra", "tst"))
        write(*folds, "k/iris/iris.dat", "k/README.txt", text=ARFF)
    for pattern in ("k/*", "k/**", "k/*/*.dat"):
        datasets = planned({"path": pattern}, split={"kind": "given"})
        assert [(data.name, data.split["folds"]) for data in datasets] == [
            ("ecoli-0_vs_1", 2),
            ("iris", 2),
        ]
    with pytest.raises(InputError, match="files of KEEL's folds"):
        members("k/*/*.dat")
    assert members("k/*/*.dat", exclude=["*tra.dat", "*tst.dat"]) == [("iris", "k/iris/iris.dat")]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"path": "none/*.csv"}, r"no file matches none/\*.csv"),
        ({"path": "*.csv", "exclude": ["iriss"]}, "did you mean 'iris'"),
        ({"path": "*.csv", "exclude": ["*"]}, "leaves none"),
        ({"path": "iris.csv", "exclude": ["iris"]}, "`exclude` needs"),
        ({"openml_suite": 9, "target": "kind"}, "takes no `target`"),
    ],
)
def test_a_bad_entry_gets_a_message(entry, message):
    write("iris.csv")
    with pytest.raises(InputError, match=message):
        planned(entry)


def test_only_a_file_or_a_suite_can_do_without_a_name():
    with pytest.raises(InputError, match="'name' is a required"):
        project(mine=[{"openml": 7}])


def test_one_error_lists_every_unreadable_file(capsys):
    write("d/good.csv")
    write("d/empty.csv", "named.csv", text="")
    write("d/other.csv", text=CSV.replace("kind", "label"))
    Path("d/link.csv").symlink_to("nowhere")
    with pytest.raises(InputError) as raised:
        planned({"path": "d/*.csv", "target": "kind"}, {"path": "named.csv", "target": "kind"})
    with pytest.raises(SystemExit) as inspected:
        main(["inspect", "d/*.csv", "--target", "kind"])
    for message in (str(raised.value), str(inspected.value)):
        assert "d/empty.csv: it is empty" in message
        assert "d/other.csv: no header was found that names the target 'kind'" in message
        assert "d/link.csv" in message
        assert "good" not in message
    assert "named.csv: it is empty" in str(raised.value)
    assert '`exclude: ["link", "empty", "other"]`' in str(raised.value)
    assert "== good" in capsys.readouterr().out


def test_adding_and_removing_files_and_a_colleague_without_them(folder, capfd):
    def datasets():
        return load_results(folder.path / "results/mine/folds.parquet").folds.dataset.unique()

    (folder.path / "d").mkdir()
    study = selection([{"path": "d/*.csv", "target": "kind"}], ["1nn"])
    folder.add_data("d/b.csv", 1)
    assert fits_run(folder, study) == {"1nn": 2}
    folder.add_data("d/a.csv", 2)
    assert fits_run(folder) == {"1nn": 2}
    assert list(datasets()) == ["a", "b"]
    (folder.path / "d/b.csv").unlink()
    assert not fits_run(folder)
    assert list(datasets()) == ["a"]

    shutil.rmtree(folder.path / "d")
    command(folder, "status")
    command(folder, "datasets", "--study", "mine")
    printed = capfd.readouterr().out
    assert "of 2 folds, 2 done" in printed
    assert "a: 90 rows, 3 inputs, 2 classes" in printed


def reply(**content):
    return [json.dumps(content).encode()]


def suite_reply(tasks, kind="task"):
    return reply(study={"id": "9", "main_entity_type": kind, "tasks": {"task_id": tasks}})


def task_reply(data, target):
    source = {"name": "source_data", "data_set": {"data_set_id": data, "target_feature": target}}
    return reply(task={"input": [source, {"name": "cost_matrix", "cost_matrix": []}]})


@pytest.fixture
def suite(server, monkeypatch):
    monkeypatch.setattr(openml, "API", f"{server.url}/api/data")
    description = {
        "url": f"{server.url}/toy.arff",
        "md5_checksum": hashlib.md5(ARFF.encode()).hexdigest(),
        "default_target_attribute": "colour",
    }
    server.answers |= {
        "/api/study/9": suite_reply(["3", "12", "20"]),
        "/api/task/3": task_reply("7", "kind"),
        "/api/task/12": task_reply("8", "kind"),
        "/api/task/20": task_reply("8", "colour"),
        "/api/data/7": reply(data_set_description=description | {"name": "toy"}),
        "/api/data/8": reply(data_set_description=description | {"name": "twin"}),
        "/toy.arff": [ARFF.encode()],
    }
    return server


def names_in(*entries, mirror=None):
    return [data.name for data in project(mirror, mine=list(entries)).study_data("mine").datasets]


def test_a_suite_gives_names_and_the_tasks_targets(suite):
    datasets = project(mine=[SUITE]).study("mine").datasets
    assert [data.name for data in datasets] == ["toy", "twin (task 12)", "twin (task 20)"]
    assert "/toy.arff" not in suite.hits
    download(datasets[0].rows.remote[1], None, Path(datasets[0].paths[1]))
    assert table_of(datasets[0]).output_names == ["yes", "no"]
    assert names_in(SUITE | {"exclude": [8]}) == ["toy"]
    assert names_in(SUITE | {"exclude": ["toy", "twin (task 12)"]}) == ["twin (task 20)"]


def test_the_list_stays_until_its_file_is_deleted(suite):
    first = names_in(SUITE)
    suite.answers["/api/study/9"] = suite_reply("3")  # a list of one
    shutil.move("resources/downloads", "mirror")
    suite.hits.clear()
    assert names_in(SUITE) == first
    PIN.unlink()
    assert names_in(SUITE, mirror="mirror") == first
    assert not suite.hits
    PIN.unlink()
    assert names_in(SUITE) == ["toy"]
    PIN.write_text(PIN.read_text().replace("7", '"../7"'))
    with pytest.raises(InputError, match=r"9\.json is damaged"):
        names_in(SUITE)


def test_another_studys_suite_is_not_fetched(suite):
    studies = {"other": [SUITE], "mine": ["iris-sklearn"]}
    table, split = project(**studies).study("mine").datasets[0].folder.split("/")
    assert project(**studies).dataset(SimpleNamespace(table=table, split=split))  # as on a node
    Path("c.yaml").write_text(json.dumps({"studies": {"other": selection([SUITE], ["1nn"])}}))
    main(["prune", "--configfile", "c.yaml"])
    assert not suite.hits


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        ("study/9", [b"<html>"], "not OpenML's description of a suite"),
        ("study/9", reply(error={"code": "601", "message": "Unknown study"}), "Unknown study"),
        ("study/9", suite_reply(["3"], "run"), "not a benchmark suite"),
        ("study/9", suite_reply([]), "has no tasks"),
        ("study/9", suite_reply(["3", "x"]), "not OpenML's description of a suite"),
        ("task/20", [404], "openml/task/20.json.*HTTP 404"),
        ("task/20", task_reply("8", None), "has no target"),
        ("task/20", task_reply("-1", "kind"), "not OpenML's description of a task"),
        ("data/8", reply(data_set_description={"name": "x"}), "description of a data set"),
    ],
)
def test_a_bad_reply_pins_nothing(suite, path, answer, message):
    sound, suite.answers[f"/api/{path}"] = suite.answers[f"/api/{path}"], answer
    with pytest.raises(InputError, match=f"(?s)OpenML suite 9: .*{message}"):
        names_in(SUITE)
    assert not PIN.exists()
    suite.answers[f"/api/{path}"] = sound
    assert len(names_in(SUITE)) == 3


def test_status_says_how_to_leave_out_a_set_that_is_too_large(suite, monkeypatch):
    study = project(mine=[SUITE]).study("mine")
    toy = study.datasets[0]
    download(toy.rows.remote[1], None, Path(toy.paths[1]))
    monkeypatch.setattr(limits, "MAX_VALUES", 5)
    with pytest.raises(InputError) as raised:
        table_of(toy)
    write(layout.log_of(str(toy.rows.table_file)), text=f"knnbench: {raised.value}")
    status = describe_status(study)
    assert "more than the limit" in status
    assert '`exclude: ["toy"]` to the entry with `openml_suite: 9`' in status
