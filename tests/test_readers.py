import bz2
import gzip
import lzma
import pickle

import ncompress
import numpy as np
import pytest

from knnbench.core.errors import InputError
from knnbench.data.sources import read_source
from knnbench.data.table import Shape, load_shape, load_table, save_table, shape_of
from own_files import CATALOGUE, CSV, assert_is_the_toy, read, zipped

ARFF = """% a comment
@relation toy
@attribute size numeric
@attribute colour {blue,red}
@attribute kind {no,yes}
@data
1.5,red,yes
?,blue,no
-20,?,yes
"""
KEEL_HEADER = """@relation toy
@attribute size real[-20.0, 1.5]
@attribute colour{blue, red}
@attribute 'kind' {no, yes}
@inputs size, colour
@outputs 'kind'
@data
"""
SPACED = "size colour kind\n1.5 red yes\n? blue no\n-20 ? yes\n"
KEEL_ROWS = ["1.5, red, yes\n", "<null>, blue, no\n", "-20, ?, yes\n"]


@pytest.fixture
def parse(tmp_path):
    def parse(text, suffix=".csv", **options):
        path = tmp_path / f"data{suffix}"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(path, **({"target": "kind"} if suffix == ".csv" else {}) | options)

    return parse


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CSV, {}),
        ("\ufeff" + CSV.replace("\n", "\r\n"), {}),
        (CSV.replace("\n", "\r").rstrip(), {}),
        (CSV.replace(",", ";"), {}),
        (CSV.replace(",", "\t"), {}),
        (CSV.replace(",", " , "), {}),
        (CSV.replace(",", ";").replace(".", ","), {"decimal": ","}),
        (CSV.replace("\n", ",,\n") + ",,,,\n\n", {}),
        ("Clinic export,,\n\n" + CSV.replace("yes\n", "yes\n\n"), {}),
        (CSV.replace("red", '"red, ""dark"""').replace("1.5", '"15e-1"'), {}),
        (CSV.replace("\n,", "\nNA,"), {}),
        (CSV.replace("?", "NA").replace("\n,", "\n-999,"), {"missing": ["NA", -999]}),
        (CSV.replace("\n,", "\n-999.0,"), {"missing": ["?", -999]}),
        (CSV.replace("yes", "si\u0301", 1).replace("yes", "s\u00ed"), {}),
        (CSV.replace("red", "1").replace("blue", "01"), {"nominal_columns": ["colour"]}),
        (CSV.replace("yes", "1", 1).replace("yes", "1.0").replace("no", "0"), {}),
        (CSV.replace("red", "7").replace("blue", "3"), {"nominal_columns": ["colour"]}),
        (",size,colour,kind\n0,1.5,red,yes\n1,,blue,no\n2,-20,,yes\n", {"ignore": [""]}),
        (",size,colour,kind\n7,1.5,red,yes\n1,,blue,no\n4,-20,,yes\n", {}),
        (
            '"","size","colour","kind"\n"1",1.5,"red","yes"\n"2",NA,"blue","no"\n"3",-20,NA,"yes"\n',
            {},
        ),
        ('"size"\t"colour"\t"kind"\n"a"\t1.5\tred\tyes\n"b"\t\tblue\tno\n"c"\t-20\t?\tyes\n', {}),
        (CSV.replace(",", ";").replace(".", ","), {}),
        (CSV.replace("1.5", '"1,5"'), {}),
        (CSV.replace("-", "\N{MINUS SIGN}").replace("red", "\xa0red\xa0"), {}),
        ("Outcome by, kind\n" + CSV, {}),
        ("# by A, on Monday, at noon, in Oslo\n" + CSV, {}),
        (CSV.replace("red", "7.0").replace("blue", "3"), {"nominal_columns": ["colour"]}),
        (CSV.replace("?", "#REF!"), {"missing": ["#REF!"]}),
        ("sep=;\n" + CSV.replace(",", ";"), {}),
        (CSV.replace("kind", "KIND"), {"nominal_columns": ["Colour"]}),
        (CSV.replace("red", "röd").encode("cp1252"), {"encoding": "cp1252"}),
        (CSV.encode("utf-16"), {"encoding": "utf-16"}),
        (gzip.compress(CSV.encode()), {}),
        (ncompress.compress(CSV.encode()), {}),
        (bz2.compress(CSV[:20].encode()) + bz2.compress(CSV[20:].encode()), {}),
        (lzma.compress(CSV.encode()), {}),
        (CSV.replace("size", "BZh9"), {}),
        (SPACED, {}),
        (SPACED.replace(" ", "    ").replace("\n", " \n  "), {}),
        (SPACED.replace(" ", "\t", 4), {}),
        (SPACED.replace(".", ","), {}),
        (SPACED.replace("red", '"dark, deep red"'), {}),
        ("# " + SPACED, {}),
        ("# by A, in Oslo\nSizes and colours of some things\n" + SPACED, {}),
        ('"size" "colour" "kind"\n"1" 1.5 "red" "yes"\n"2" NA "blue" "no"\n"3" -20 ? "yes"\n', {}),
        ("size colour kind\n1 1.5 red yes\n2 NA blue no\n3 -20 ? yes\n", {}),
        (SPACED.replace("red", "r;d"), {"separator": "space"}),
        (zipped({"toy/": "", "toy/toy.csv": CSV, "__MACOSX/._toy.csv": "x"}), {}),
    ],
)
def test_csv_as_people_save_it(parse, text, options):
    assert_is_the_toy(parse(text, **options))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "it is empty"),
        ("size,kind\n", {}, "no rows"),
        (CSV.replace("red", "röd").encode("cp1252"), {}, r"not UTF-8 text \(line 2.*`encoding: "),
        (CSV.encode("utf-16-le"), {}, "not UTF-8 text.*`encoding: utf-16`"),
        (CSV, {"encoding": "zip"}, "no text encoding"),
        (CSV, {"sheet": "one"}, "`sheet` is for .xlsx"),
        (CSV, {"target": "sort"}, "no header was found that names the `target` 'sort'"),
        ("Kind,KIND,x\na,b,1\n", {}, "could be 'Kind' or 'KIND'"),
        (CSV, {"ignore": ["Kind"]}, "cannot also be ignored"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), {}, "holds 2 files"),
        (gzip.compress(CSV.encode())[:-9], {}, "not a gzip archive that can be read"),
        (bz2.compress(CSV.encode())[:-9], {}, "not a bz2 archive that can be read"),
        (lzma.compress(CSV.encode())[:30] + bytes(40), {}, "not an xz archive that can be read"),
        (zipped({"a.csv.gz": gzip.compress(b"a", mtime=0)}), {}, "an archive within an archive"),
        (bz2.compress(bytes(257) + b"ustar\0"), {}, "it is a tar archive; unpack it"),
        (pickle.dumps([1, 2]), {}, "it is a pickle"),
        (SPACED + "1 dark red no\n", {}, "line 5 has 4 values.*with ' ' in it needs quotes"),
        (CSV + "unknown,red,no\n", {}, "line 5, column 'size': 'unknown' is not a number"),
        (CSV + "1,red,?\n2,red,?\n", {}, "line 5, column 'kind'.*the 2 rows without one"),
        ("x,kind\n1,0\n2,1\n3,NA\n", {}, "line 4.*a gap or a class.*`missing: \\[\\]`"),
        ("region,kind\nEU,a\nNA,b\n", {}, "line 3.*a gap or a level"),
        ("x;y;kind\n1,5;2.5;a\n", {}, "'1,5' has a decimal comma, but.*'2.5' has a point"),
        ("x;y;kind\n1,5;2.500;a\n", {}, "'2.500' could be a decimal or thousands"),
        ("x;kind\n1.234,5;a\n", {}, "thousands marks, set `decimal"),
        (CSV, {"ignore": ["id"]}, "no column called 'id'"),
        (CSV + "1,red\n", {}, "line 5 has 2 values"),
        (CSV + "1,5,red,no\n", {}, "line 5 has 4 values"),
        (CSV + "12 kg,red,no\n", {}, "line 5, column 'size': '12 kg' is not a number"),
        (CSV + "inf,red,no\n", {}, "line 5, column 'size': inf is infinite"),
        (CSV + "1,red,\n", {}, "line 5, column 'kind': the value is missing"),
        (CSV + "1,NA,no\n", {}, "a gap or a level"),
        (CSV, {"missing": [-999]}, "'\\?' could be a gap or a level"),
        (CSV.replace("blue,no", 'blue,"no'), {}, "line 3 opens a quote"),
        (CSV.replace("no", "yes"), {}, "one class alone"),
        ("x,kind\n" + "1,0\n2,1\n" * 5 + "3,unknown\n", {}, "line 12.*a word among classes"),
        (CSV + "1,red,Yes\n", {}, "only in case"),
        (CSV + "1,red,yes.\n", {}, "line 5.*'yes.' differs.*a final full stop"),
        (CSV + "1,\uff52ed,yes\n", {}, "line 5, column 'colour'.* differs"),
        ("x,kind\n1,1\n2,-1\n3,+1\n", {}, "line 4.*the number of another class"),
        ("x;kind\n1;1\n2;10\n3;1.000\n", {}, "line 4.*the number of another class"),
        (CSV + "1,#REF!,no\n", {}, "line 5, column 'colour'.*a spreadsheet's error"),
        (CSV + "1,red,#VALUE!\n", {}, "line 5, column 'kind'.*a spreadsheet's error"),
        ("colour,kind\nred,a\n\ufeffcolour,kind\nblue,b\n", {}, "line 3 repeats the header"),
        (CSV.replace(",", " "), {}, "line 3 has 2 values.*a gap must be written as \\?"),
        ("size;kind\n1,500;a\n2;b\n", {}, "line 2.*decimal or thousands; set `decimal"),
        ("size;kind\n1.500;a\n20;b\n", {}, "decimal or thousands"),
        ("day,kind\n01/02/2024,a\n03/02/2024,b\n", {}, "'01/02/2024' is not a number"),
        (",size,kind\n0,1,a\n0,2,b\n", {}, "a column has no name"),
        (",size,kind\n0.5,1,a\n0.7,2,b\n", {}, "a column has no name"),
        ("kind,\na,\n", {}, "no column is left"),
        (CSV, {"levels": {"colour": ["red"]}}, "'blue' is not among its `levels`"),
        (CSV, {"task": "multi-target"}, "the target 'kind' is not numeric"),
        ("x,kind\n" + "".join(f"1,{n / 7}\n" for n in range(40)), {}, "does not hold classes"),
    ],
)
def test_a_bad_or_ambiguous_csv_gets_a_message(parse, text, options, message):
    with pytest.raises(InputError, match=f"data.csv: .*{message}"):
        parse(text, **options)


@pytest.mark.parametrize(
    ("values", "options", "numbers"),
    [
        (["1,500", "2,25"], {}, [1.5, 2.25]),
        (["1.500", "2.25"], {}, [1.5, 2.25]),
        (["1,500", "2"], {"decimal": ","}, [1.5, 2]),
        (["1,500", "1,234,567.5"], {"decimal": "."}, [1500, 1234567.5]),
        (["1.500", "1.234,5"], {"decimal": ","}, [1500, 1234.5]),
        (["1\u202f234,5", "12'000"], {}, [1234.5, 12000]),
    ],
)
def test_decimal_and_thousands_marks(parse, values, options, numbers):
    table = parse("x;kind\n{};a\n{};b\n".format(*values), **options)
    assert (table.inputs[:, 0].tolist(), table.levels.tolist()) == (numbers, [0])


def test_a_class_called_na_or_none_stays_a_class(parse):
    text = "x,kind\n1,NA\nNA,None\n3,mild\n"
    table = parse(text)
    assert (table.output_names, table.targets.tolist()) == (["NA", "None", "mild"], [0, 1, 2])
    assert "'NA' (1 of 3 rows) was read as a class" in table.warnings[0]
    assert not parse(text, levels={"kind": ["None", "mild", "NA"]}).warnings
    assert parse("x,kind\n1,0\n2,NA\n", missing=[]).output_names == ["0", "NA"]


def test_na_among_words_is_a_gap_with_a_warning_until_the_user_says(parse):
    text = CSV.replace("?", "NA")
    assert "'NA' (1 of 3 rows) was read as missing" in parse(text).warnings[0]
    for missing, levels in [(["NA"], 2), ([], 3)]:
        table = parse(text, missing=missing)
        assert (table.levels[1], table.warnings) == (levels, ())


def test_codes_that_are_the_same_number_stay_apart_with_a_warning(parse):
    text = "code,kind\n250.0,a\n250.00,b\n250.01,a\n250.0,b\n"
    table = parse(text, nominal_columns=["code"])
    assert table.inputs[:, 0].tolist() == [0, 1, 2, 0]
    assert "kept apart (line 3, column 'code': '250.00')" in table.warnings[0]
    text = "g,x,kind\n1,1,a\n1.000,2,b\n1.0,3,a\n"
    table = parse(text, group_column="g", split={"kind": "grouped"})
    assert (table.groups.tolist(), len(table.warnings)) == ([0, 1, 0], 1)


def test_whole_codes_are_never_merged_silently(parse):
    text = "code,kind\n1,a\n1.0,b\n2,a\n"
    table = parse(text, nominal_columns=["code"])
    assert table.inputs[:, 0].tolist() == [0, 0, 1]
    assert "taken for one (line 3, column 'code': '1.0')" in table.warnings[0]
    assert parse(text, levels={"code": ["1", "1.0", "2"]}).inputs[:, 0].tolist() == [0, 1, 2]
    table = parse(text.replace("2", "01"), nominal_columns=["code"])
    assert table.inputs[:, 0].tolist() == [1, 2, 0]
    assert "kept apart" in table.warnings[0]


def test_long_numeric_codes_stay_apart(parse):
    text = ARFF.replace("1.5", str(10**15 + 1)).replace("-20", str(10**15 + 2))
    assert parse(text, ".arff", nominal_columns=["size"]).levels.tolist() == [2, 2]


def test_a_row_of_totals_gets_a_warning(parse):
    text = "site,x,kind\nA,1,2\nB,3,4\nTotal,4,6\n"
    (warning,) = parse(text, task="multi-target", ignore=["site"]).warnings
    assert "summary counts as data (line 4, column 'site': 'Total')" in warning
    assert not parse("grade,kind\naverage,a\ngood,b\naverage,b\n").warnings


@pytest.mark.parametrize(("train", "test"), [("Train", "Test"), ("-1", "0")])
def test_a_fold_that_was_meant_only_to_train_gets_a_warning(parse, train, test):
    text = f"x,part,kind\n1,{train},a\n2,{train},b\n3,{test},a\n"
    table = parse(text, fold_column="part", split={"kind": "given", "folds": 2})
    assert f"the rows marked '{train}' are tested too" in table.warnings[0]


@pytest.mark.parametrize(
    "times", [("1/13/2024 1:05 PM", "1/13/2024 11:05 AM"), ("1-Feb-2024", "15-Jan-2024")]
)
def test_times_as_spreadsheets_write_them(parse, times):
    text = "at,x,kind\n{},1,a\n{},2,b\n".format(*times)
    assert parse(text, time_column="at", split={"kind": "time"}).times.tolist() == [1, 0]


def test_declared_levels_give_the_order(parse):
    assert parse(CSV).unordered == ["colour"]
    table = parse(CSV, levels={"colour": ["red", "green", "blue"]})
    np.testing.assert_array_equal(table.inputs[:, 1], [0, 2, np.nan])
    assert (table.levels[1], table.unordered) == (3, [])


def test_a_level_stands_for_the_same_number_written_otherwise(parse):
    table = parse("dose,kind\n0.5,a\n2,b\n0.5,b\n", levels={"dose": ["2.0", "0.50"]})
    assert table.inputs[:, 0].tolist() == [1, 0, 1]


def test_floats_are_read_exactly(parse):
    values = np.random.default_rng(0).normal(size=60_000)
    spare = "," * 20  # so that the rows fill more than one block
    rows = "".join(f"{value!r},{value > 0}{spare}\n" for value in values.tolist())
    table = parse(f"x,kind{spare}\n{rows}")
    np.testing.assert_array_equal(table.inputs[:, 0], values)


def test_a_fold_column_is_sorted_as_numbers(parse):
    text = "x,fold,kind\n1,10,a\n2,9,b\n3,10,a\n"
    table = parse(text, fold_column="fold", split={"kind": "given", "folds": 2})
    assert (table.given_folds.tolist(), table.inputs.shape) == ([1, 0, 1], (3, 1))


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (ARFF, ".arff"),
        ("\ufeff" + ARFF.replace("\n", "\r\n"), ".ARFF"),
        (ARFF.replace("@attribute ", "@ATTRIBUTE\t").replace("numeric", "integer"), ".arff"),
        (ARFF.replace("colour {", "colour{").replace("numeric", "real [-20, 100]"), ".arff"),
        (ARFF.replace("\n", " % it's 5% {or so}\n"), ".arff"),
        (ARFF.replace("red", "'50 % red, \\'dark\\''").replace("colour", "'the colour'"), ".arff"),
        (ARFF.partition("1.5,")[0] + "{0 1.5, 1 red, 2 yes}\n{0 ?}\n{0 -20,1 ?,2 'yes'}", ".arff"),
        (ARFF.partition("1.5,")[0] + "1.5\tred\tyes\n? 'blue'  no\n-20 ? yes\n", ".arff"),
        (ARFF.replace("red", "r\u00f6d", 1).replace("red", "ro\u0308d"), ".arff"),
        (gzip.compress(ARFF.encode()), ".arff.gz"),
        (ARFF.replace("yes\n", "yes,\n").replace("no\n", "no , ,\n"), ".arff"),
        (ARFF.replace("red}", "red, }").replace("red", "'r,d'").replace("s\n", "s,\n"), ".arff"),
        (ARFF.partition("1.5,")[0] + "{0 1.5, 1 red, 2 yes,}\n{0 ?},\n{2 yes,0 -20,1 ?}", ".arff"),
        ((KEEL_HEADER + "".join(KEEL_ROWS)).replace("red", "dark red"), ".dat"),
        (KEEL_HEADER + "".join(KEEL_ROWS), ".dat"),
        (KEEL_HEADER.replace("size, ", "size\n@inputs ") + "".join(KEEL_ROWS), ".dat"),
    ],
)
def test_arff_and_keel(parse, text, suffix):
    assert_is_the_toy(parse(text, suffix))


@pytest.mark.parametrize("row", ["1,green,no", "1,red", "5%,red,no", "1,50%,no"])
def test_a_bad_arff_row_is_named(parse, row):
    with pytest.raises(InputError, match=f"line 10 \\('{row}'\\)"):
        parse(f"{ARFF}{row}\n", ".arff")


def test_quoted_arff_names_and_values_keep_their_text(parse):
    text = ARFF.replace("kind {no,yes}", "'doctor\\'s view' {'n o',\"a, 'b'\"}")
    text = text.replace(",no", ",'n o'").replace(",yes", ",\"a, 'b'\"")
    assert parse(text, ".arff", target="Doctor's view").output_names == ["a, 'b'", "n o"]


def test_a_sparse_row_leaves_out_zeros_and_first_levels(parse):
    table = parse(ARFF.partition("1.5,")[0] + "{}\n{1 red, 2 yes}\n", ".arff")
    assert (table.inputs.tolist(), table.output_names) == ([[0, 0], [0, 1]], ["no", "yes"])


def test_a_string_that_a_sparse_row_leaves_out_is_missing(parse):
    header = ARFF.partition("1.5,")[0].replace("{blue,red}", "string")
    text = header + "{}\n{1 'a, 1 b', 2 yes}\n{0 3}\n"
    table = parse(text, ".arff")
    np.testing.assert_array_equal(table.inputs, [[0, np.nan], [0, 0], [3, np.nan]])
    assert "leave out the string 'colour' were read as missing" in table.warnings[0]
    assert not parse(text, ".arff", ignore=["colour"]).warnings


def test_an_arff_date_is_ignored_or_gives_the_order(parse):
    text = '@relation r\n@attribute day date "dd/MM/yyyy"\n@attribute x real\n'
    text += "@attribute kind {a,b}\n@data\n01/03/2024,1,a\n02/01/2024,2,b\n"
    with pytest.raises(InputError, match="'day' holds dates; list it under `ignore`"):
        parse(text, ".arff")
    assert parse(text, ".arff", ignore=["day"]).inputs.tolist() == [[1], [2]]
    assert parse(text, ".arff", time_column="day", split={"kind": "time"}).times.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("numeric", "relational", "line 3 .* the type must be"),
        ("{blue,red}", "{" + "a b," * 60, "line 4 .* the type must be"),
        ("colour", "size", "line 4 .* two attributes are called 'size'"),
        ("@attribute colour", "@atribute colour", "line 4 .* @attribute or @data was expected"),
        ("blue,no", "blue,no, {2.5}", "line 8 .* instance weights are not supported"),
        (ARFF, "\n", "it is empty"),
        ("-20", "Infinity", "line 9, column 'size': inf is infinite"),
        ("blue,no", "blue,", "line 8, column 'kind': the value is missing"),
        ("?,blue,no", "{0 1, 1 red, 0 2}", "line 8 .* index 0 repeats"),
        ("blue,no", "blue,?", "line 8, column 'kind': the value is missing"),
        ("blue,no", "'b\\lue',no", "line 8 .* Not valid ARFF"),
    ],
)
def test_a_bad_arff_file_gets_a_message(parse, old, new, message):
    with pytest.raises(InputError, match=f"data.arff: {message}"):
        parse(ARFF.replace(old, new), ".arff")


def test_targets_by_name_or_by_count(parse):
    text = "@relation r\n" + "".join(f"@attribute {n} real\n" for n in "abc") + "@data\n1,2,3\n"
    assert parse(text, ".arff", task="multi-target", target=2).targets.tolist() == [[2, 3]]
    assert parse(text, ".arff", task="multi-target", target=["c", "a"]).targets.tolist() == [[3, 1]]


def four_columns(relation):
    attributes = "".join(f"@attribute {name} real\n" for name in "abcd")
    return f"@relation {relation}\n{attributes}@data\n1,2,3,4\n"


@pytest.mark.parametrize(
    ("relation", "options", "targets", "inputs"),
    [
        ("'r: -C 2'", {}, [1, 2], [3, 4]),
        ("'r: -C 2'", {"target": 2}, [1, 2], [3, 4]),
        ("'r: -C 2'", {"target": 1, "ignore": ["a"]}, [2], [3, 4]),
        ('"r:-split-number 9 -C 3 -R"', {}, [1, 2, 3], [4]),
        ("'r: -C 1-weka.filters.unsupervised.instance.Randomize-S42'", {}, [1], [2, 3, 4]),
        ("'r: -C -3'", {}, [2, 3, 4], [1]),
        ("'r: -C -3'", {"target": 3}, [2, 3, 4], [1]),
        ("'r-weka.filters.unsupervised.attribute.AddCluster-WCanopy -C 2'", {}, [4], [1, 2, 3]),
        ("vitamin-C", {}, [4], [1, 2, 3]),
    ],
)
def test_meka_says_where_the_targets_are(parse, relation, options, targets, inputs):
    table = parse(four_columns(relation), ".arff", task="multi-target", **options)
    assert (table.targets.tolist(), table.inputs.tolist()) == ([targets], [inputs])
    assert not table.warnings


def test_declared_targets_do_not_become_inputs_silently(parse):
    meka = four_columns("'r: -C 2'")
    for text in (meka, four_columns("r").replace("@data", "@outputs a, b\n@data")):
        with pytest.raises(
            InputError, match="counts 3, but the file declares the targets 'a', 'b'"
        ):
            parse(text, ".arff", task="multi-target", target=3)
        (warning,) = parse(text, ".arff", task="multi-target", target="a").warnings
        assert "marks as a target counts as an input: 'b'" in warning


def test_one_of_several_sets_of_keel_folds_is_chosen(tmp_path):
    for name, order in [("toy-3", [0, 1, 2]), ("toy-3dobscv", [2, 1, 0])]:
        for fold, tested in enumerate(order, 1):
            others = "".join(row for n, row in enumerate(KEEL_ROWS) if n != tested)
            (tmp_path / f"{name}-{fold}tra.dat").write_text(KEEL_HEADER + others)
            (tmp_path / f"{name}-{fold}tst.dat").write_text(KEEL_HEADER + KEEL_ROWS[tested])
    given = {"split": {"kind": "given"}}
    for partition, first in [(3, 1.5), ("toy-3", 1.5), ("3dobscv", -20), ("-3dobscv-", -20)]:
        assert read(tmp_path, partition=partition, **given).inputs[0, 0] == first
    for entry, message in [
        (given, "several sets of folds; choose with `partition: 3` or `partition: 3dobscv`"),
        (given | {"partition": 5}, "no folds called 5"),
        ({"partition": 3}, "`partition` is for KEEL's folds"),
    ]:
        with pytest.raises(InputError, match=message):
            read(tmp_path, **entry)


def test_keel_partitions(tmp_path):
    for fold, row in enumerate(KEEL_ROWS, 1):
        others = "".join(other for other in reversed(KEEL_ROWS) if other != row)
        (tmp_path / f"toy-3-{fold}tra.dat").write_text(KEEL_HEADER + others)
        (tmp_path / f"toy-3-{fold}tst.dat").write_text(KEEL_HEADER + row)
    for path in (tmp_path, tmp_path / "toy.dat"):
        table = read(path, split={"kind": "given"})
        assert_is_the_toy(table)
        assert table.given_folds.tolist() == [0, 1, 2]
    (tmp_path / "toy-3-2tra.dat").write_text(KEEL_HEADER + "".join(KEEL_ROWS))
    with pytest.raises(InputError, match=r"toy-3-2tra\.dat: its rows are not"):
        read(tmp_path, split={"kind": "given"})


def test_a_table_survives_its_file(parse, tmp_path):
    save_table(parse(CSV), tmp_path / "table.npz")
    assert_is_the_toy(load_table(tmp_path / "table.npz"))
    assert load_table(tmp_path / "table.npz").output_names == ["yes", "no"]
    assert load_shape(tmp_path / "table.npz") == (3, 2, 2)


@pytest.mark.parametrize(
    "name", [n for n, e in CATALOGUE.entries.items() if "package" in e["source"]]
)
def test_bundled_sets_have_their_stated_shape(name):
    entry = CATALOGUE.entry(name)
    assert shape_of(read_source(entry["task"] == "selection", entry["source"], [])) == Shape(
        **entry["shape"]
    )


def test_a_download_that_changed_is_not_read(tmp_path):
    (tmp_path / "iris.data").write_text("5.1,3.5,1.4,0.2,Iris-setosa\n")
    with pytest.raises(InputError, match="to fetch it again"):
        read_source(True, CATALOGUE.entry("iris")["source"], [tmp_path / "iris.data"])
