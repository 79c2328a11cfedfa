"""Users' files of label sets: every form gives the same table, or says what is wrong."""

import gzip
import hashlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from knnbench.cli import main
from knnbench.core.errors import InputError
from knnbench.data.loading import read_source, read_with_frame
from knnbench.data.new_rows.formats import read_blocks
from knnbench.data.new_rows.request import Request
from knnbench.data.tabulate import untabulate
from knnbench.data.targets.label_sets import LabelSets
from knnbench.data.writers import write_frame
from knnbench.plan.file_patterns import matching_files
from own_files import read, read_content, resolve, saved, zipped

X = [[1.5, 2], [0, 0], [3, 0], [4, 5]]
Y = [[0, 1, 1], [0, 0, 0], [1, 0, 0], [1, 0, 1]]
NAMES = ["NA", "pop", "r&b"]
LISTS = [["r&b", "pop"], [], ["NA"], ["NA", "r&b"]]
NUMBERS = [[10, 2], [], [1], [1, 10]]
XML = """<?xml version="1.0" encoding="utf-8"?>
<labels xmlns="http://mulan.sourceforge.net/labels"><!-- <label name="a"/> -->
<label name="r&amp;b"><label name="p&#111;p"/></label><label name="NA"></label></labels>"""
LIBSVM = "10,2 1:1.5 2:2\n \n1 1:3\n1,10 1:4 2:5\n"


def frame_of(labels):
    return pd.DataFrame(X, columns=["a", "b"]).assign(**labels)


def flags(no=0, yes=1):
    return frame_of(
        {name: np.where(y, yes, no) for name, y in zip(NAMES, np.transpose(Y), strict=True)}
    )


def lists(write, values=LISTS, **keywords):
    return frame_of({"tags": list(map(write, values))}).to_csv(index=False, **keywords)


def cells(*values):
    return lists(str, values)


def parquet(values):
    table = pa.Table.from_pandas(frame_of({})).append_column("tags", pa.array(values))
    return saved(lambda file: pq.write_table(table, file))


def arff(relation="songs", order=("a", "NA", "pop", "b", "r&b"), levels="{0,1}"):
    kinds = [f"@attribute '{name}' {levels if name in NAMES else 'real'}\n" for name in order]
    rows = flags()[list(order)].to_csv(index=False, header=False)
    return f"@relation '{relation}'\n{''.join(kinds)}@data\n{rows}"


def with_xml(xml):
    return zipped({"songs/a.arff": arff(), "songs/a.xml": xml})


def assert_is_clean(table, names=NAMES):
    assert (table.inputs.tolist(), table.targets.tolist()) == (X, Y)
    assert table.output_names == names and table.targets.dtype == np.int32 and not table.warnings


BY_NAME, TAGS, IDS = {"target": NAMES}, {"target": "tags"}, ["1", "2", "10"]
FORMS = {
    **{
        f"{no} and {yes}": (flags(no, yes).to_csv(index=False), BY_NAME, NAMES)
        for no, yes in [(0, 1), (0.0, 1.0), ("-1", "+1"), ("FALSE", "TRUE"), ("no", "Yes")]
    },
    "decimal commas": (flags(0.0, 1.0).to_csv(index=False, sep=";", decimal=","), BY_NAME, NAMES),
    "other words": (
        flags("nein", "ja").to_csv(index=False),
        BY_NAME | {"levels": {name: ["nein", "ja"] for name in NAMES}}, NAMES,
    ),
    "Parquet booleans": (flags(False, True).to_parquet(), BY_NAME, NAMES),
    "xlsx": (saved(flags(False, True).to_excel, index=False), BY_NAME, NAMES),
    "npz": (saved(np.savez, X=X, y=np.array(Y, bool)), {}, ["y1", "y2", "y3"]),
    "-C n": (arff("songs: -C 3", [*NAMES, "a", "b"]), {}, NAMES),
    "-C -n": (arff("songs: -C -3", ["a", "b", *NAMES], "{1,0}"), {}, NAMES),
    "a count": (arff("songs", ["a", "b", *NAMES], "numeric"), {"target": 3}, NAMES),
    "a zip with the XML": (with_xml(XML), {}, NAMES),
    **{f"lists with {mark!r}": (lists(mark.join), TAGS, NAMES) for mark in (";", " | ", ", ")},
    "lists in a file with semicolons": (lists(";".join, sep=";"), TAGS, NAMES),
    "spare marks and repeats": (cells("pop;r&b;pop;", " ", ";NA", "NA;r&b"), TAGS, NAMES),
    "a stated mark": (lists(" ".join), TAGS | {"label_separator": "space"}, NAMES),
    "Python": (lists(str), TAGS, NAMES),
    "Python's sets": (lists(lambda row: str(set(map(np.str_, row)))), TAGS, NAMES),
    "NumPy": (lists(lambda row: str(np.array(row))), TAGS, NAMES),
    "JSON": (cells('["r\\u0026b","pop"]', "", "[NA]", '["NA", "r&b"]'), TAGS, NAMES),
    "numbers": (cells("10,2", "", "1", "1,10"), TAGS, IDS),
    "Parquet lists": (parquet([row or None for row in LISTS]), TAGS, NAMES),
    "Parquet lists of numbers": (parquet(NUMBERS), TAGS, IDS),
    "Parquet vectors": (parquet(Y), TAGS, ["tags[0]", "tags[1]", "tags[2]"]),
    "LIBSVM": (LIBSVM, {}, IDS),
    "LIBSVM with sizes": ("4 2 11\n" + LIBSVM.replace(" \n", "1:0\n"), {}, IDS),
}  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table_and_can_be_predicted(form, tmp_path):
    content, entry, names = FORMS[form]
    assert_is_clean(table := read_content(tmp_path, content, task="multi-label", **entry), names)
    request = Request(
        table.input_names, table.level_names, (), table.input_names, None, None, {}, 1, False
    )
    assert np.vstack([b.inputs for b in read_blocks(tmp_path / "data", request)]).tolist() == X


@pytest.mark.parametrize(
    "form", ["no and Yes", "npz", "lists with ', '", "a stated mark", "Python", "Parquet lists",
             "Parquet lists of numbers", "Parquet vectors"]
)  # fmt: skip
def test_new_label_sets_are_written_in_the_form_of_the_file(form, tmp_path):
    content, entry, names = FORMS[form]
    read_content(tmp_path, content, task="multi-label", **entry)
    source = resolve("multi-label", path=str(tmp_path / "data"), **entry).reading["source"]
    table, (frame, options, _, nested) = read_with_frame(LabelSets(), source, [tmp_path / "data"])
    rows = untabulate(table.inputs, 1 - table.targets, LabelSets(), table, frame, options)
    write_frame(rows, output := tmp_path / ("out.parquet" if nested else "out.csv"), nested)
    again = read(output, task="multi-label", **entry | {"target": options["target"]})
    assert (again.targets == 1 - table.targets).all() and again.output_names == names
    assert not nested or pq.read_schema(output).types[-1] == nested["tags"].type


FAULTS = {
    "an empty cell": (flags("", "1").to_csv(index=False), BY_NAME, "line 2, .*'NA'.* is missing"),
    "NA among flags": (flags("NA", "1").to_csv(index=False), BY_NAME, "is missing"),
    "NaN in an array": (saved(np.savez, X=X, y=np.where(Y, 1, np.nan)), {}, "is missing"),
    "an unknown list": (cells("a;b", "?", "a", "b"), TAGS, "line 3.* is missing"),
    "a count": (flags(0, 2).to_csv(index=False), BY_NAME, "line 4.*'2' is not 0 or 1.*`levels`"),
    "0 and -1": (flags().assign(pop=[1, -1, 0, 0]).to_csv(index=False), BY_NAME, "no or unknown"),
    "two marks": (cells("a;b", "b, c", "a", ""), TAGS, "line 3.*`label_separator`"),
    "spaces": (cells("a b", "b", "a", ""), TAGS, "one label or several.*`label_separator`"),
    "a broken list": (cells("['a']", "['a', 'b'", "[]", "[]"), TAGS, "line 3.*not a list"),
    "no labels": (cells("", "", "", ""), TAGS, "no row has a label"),
    "too many": (cells(";".join(map(str, range(1001))), "", "", ""), TAGS, "1,000 labels"),
    "a bare ARFF": (arff(), {}, "which attributes are labels.*`labels`.*`target`"),
    "an outdated -C": (arff("s: -C 3-weka.filters.unsupervised.attribute.Reorder-R2"), {}, "moved"),
    "a cut file": ("5 2 11\n" + LIBSVM, {}, "announces 5 rows"),
    "a label that is absent": (with_xml(XML.replace("NA", "ska")), {}, "XML.*'ska'"),
    "other XML": (with_xml("<a/>"), {}, "a.xml.*name each label"),
    "broken XML": (with_xml(XML[:-3]), {}, "not XML .*line 3"),
    "an entity": (with_xml('<!DOCTYPE a [<!ENTITY b "c">]><a/>'), {}, "entity"),
}  # fmt: skip


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(fault, tmp_path):
    content, entry, cause = FAULTS[fault]
    with pytest.raises(InputError, match=cause):
        read_content(tmp_path, content, task="multi-label", **entry)


@pytest.mark.parametrize(
    ("values", "doubt"),
    [
        (["a", "b", "a", ""], "no row has several"),
        (["a;b", "A", "a", ""], "only in case"),
        (["a;b", "NA", "a", ""], "'NA' was read as a label"),
        (["1,2,3", "1.3", "1", ""], "comma"),
    ],
)
def test_doubtful_lists_earn_a_warning(values, doubt, tmp_path):
    (warning,) = read_content(tmp_path, cells(*values), task="multi-label", **TAGS).warnings
    assert doubt in warning


def test_libsvm_may_start_with_a_row_that_has_no_label(tmp_path):
    table = read_content(tmp_path, " 1:2\n2:3\n0,1 1:4\n", task="multi-label")
    assert table.targets.tolist() == [[0, 0], [0, 0], [1, 1]] and table.inputs[1, 1] == 3


def test_a_row_that_starts_with_a_clock_time_is_no_libsvm_row_without_labels(tmp_path):
    entry = {"header": False, "ignore": ["c1"], "target": "c3"}
    assert read_content(tmp_path, "12:30,5,a\n13:45,6,b\n", **entry).inputs.tolist() == [[5], [6]]


def test_the_xml_is_found_by_name_and_an_edit_to_it_counts(tmp_path):
    (path := tmp_path / "songs-train.arff.gz").write_bytes(gzip.compress(arff("s: -C 2").encode()))
    (tmp_path / "songs.xml").write_text(XML.replace("utf-8", "utf-16"), "utf-16")
    assert_is_clean(read(path, task="multi-label"))
    assert list(matching_files(tmp_path / "*", False)) == ["songs-train"]
    some = read(path, task="multi-label", target=["pop", "NA"])
    assert some.input_names == ("a", "b") and some.output_names == ["pop", "NA"]
    before = resolve("multi-label", path=str(path)).rows.table_file
    (tmp_path / "songs.xml").write_text('<m:labels xmlns:m="m"><m:label name="pop"/></m:labels>')
    assert resolve("multi-label", path=str(path)).rows.table_file != before
    assert read(path, task="multi-label").targets.tolist() == [[1], [0], [0], [0]]


@pytest.mark.parametrize(
    "xml", [XML.replace("NA", "removed"), "<job><labels><label/></labels></job>"]
)
def test_a_named_class_needs_no_xml_that_lies_beside_its_file(xml, tmp_path):
    (path := tmp_path / "songs.arff").write_text(arff())
    (tmp_path / "songs.xml").write_text(xml)
    assert read(path, target="pop").targets.tolist() == [0, 1, 1, 1]


def test_a_download_takes_its_labels_from_a_local_xml(tmp_path):
    (tmp_path / "names.xml").write_text(XML)
    (tmp_path / "fetched").write_bytes(content := arff().encode())
    entry = {"url": "http://localhost/songs.arff", "sha256": hashlib.sha256(content).hexdigest()}
    source = resolve("multi-label", labels=str(tmp_path / "names.xml"), **entry).reading["source"]
    assert_is_clean(read_source(LabelSets(), source, [tmp_path / "fetched"]))


def test_label_sets_under_a_task_for_classes_earn_a_hint(tmp_path):
    (warning,) = read_content(tmp_path, cells("a;b", "a", "b", "a"), **TAGS).warnings
    assert "`task: multi-label`" in warning
    for classes in (["yes, often", "yes", "no", "no"], ["1,5", "1", "5", "1"]):
        assert not read_content(tmp_path, cells(*classes), **TAGS).warnings
    for form in ("Parquet lists", "LIBSVM", "-C n", "0 and 1"):
        with pytest.raises(InputError, match="`task: multi-label`"):
            read_content(tmp_path, FORMS[form][0], **FORMS[form][1])
    with pytest.raises(InputError, match=r"is missing.*`task: multi-label`"):
        read_content(tmp_path, cells("a;b", "a", "b", ""), **TAGS)
    with pytest.raises(InputError, match="a multi-label data set, in a selection study"):
        resolve(name="emotions")


@pytest.mark.parametrize(
    ("form", "flags"), [("-C n", []), ("Parquet lists", ["--task", "multi-label"])]
)
def test_inspect_shows_the_cardinality_and_the_labels(form, flags, tmp_path, capsys):
    content = FORMS[form][0]
    (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
    main(["inspect", str(tmp_path / "data"), *flags])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "Cardinality 1.250 labels in a row (rows with none: 1)" in lines
    assert {"Label Rows Share", "r&b 2 50.0 %", "pop 1 25.0 %"} <= set(lines)
