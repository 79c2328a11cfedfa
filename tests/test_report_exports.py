import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from pandas.testing import assert_frame_equal

from knnbench.data.catalogue import Catalogue
from knnbench.home import HOME
from knnbench.measures.columns import TEST_ACCURACY
from knnbench.report import overview, significance_tables
from knnbench.report.bibliography import bibliography, citations, keys_of_method
from knnbench.report.document import Document, Table
from knnbench.report.latex import as_latex
from knnbench.report.study_description import describe_study
from knnbench.report.study_means import Summary
from knnbench.scores import read_scores
from knnbench.tasks.common.lookup import all_methods
from synthetic_results import AWKWARD, document_of, made_up, numbered, read_export, report_of


def awkward_results():
    results = made_up("selection", [*AWKWARD, "(d)"], ["chc", *AWKWARD])
    results.study["datasets"][0] |= {"citation": "Ana & {Bo. 5% data.", "doi": "10.1/a_b"}
    results.study["methods"][0]["params"] = {"checksum": "0a1B" * 16}
    steps = ["imblearn.over_sampling.SMOTE", "sklearn.svm.SVC"]
    results.study["methods"][1]["steps"] = [{"method": step} for step in steps]
    return results


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for stale in ("tables/old.csv", "figures/old.pdf"):
        (folder / stale).parent.mkdir()
        (folder / stale).write_text("stale")
    report_of(awkward_results(), folder)
    return folder


def run(*command, cwd):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}: install texlive-latex-recommended and poppler-utils")
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def test_every_table_and_figure_is_exported_and_nothing_stale_stays(folder):
    page = (folder / "report.html").read_text()
    assert 'href="./references.bib"' in page
    for kind, tag, formats in [("tables", "<table", "csv tex"), ("figures", "<figure", "svg pdf")]:
        for suffix in formats.split():
            files = list(folder.glob(f"{kind}/*.{suffix}"))
            assert len(files) == page.count(tag) > 0
            assert all(f'href="./{kind}/{file.name}"' in page for file in files)
    times = {path.name: path.stat().st_mtime_ns for path in folder.rglob("*.*")}
    assert times["report.html"] == max(times.values())


def test_the_same_results_give_the_same_files(folder, tmp_path):
    report_of(awkward_results(), tmp_path)
    for path in folder.rglob("*.*"):
        assert path.read_bytes() == (tmp_path / path.relative_to(folder)).read_bytes(), path.name


def test_csv_has_unrounded_numbers_and_no_formula(folder):
    rows = read_export(folder / "tables/test-accuracy.csv")
    folds = awkward_results().folds.query("dataset == '=1+1' and method == '=1+1'")
    assert [row["Data set"] for row in rows[:2]] == ["a_b & <c>", "'=1+1"]
    assert float(rows[1]["'=1+1"]) == pytest.approx(folds.test_accuracy.mean(), rel=1e-14)
    assert float(rows[1]["'=1+1 sd"]) == pytest.approx(folds.test_accuracy.std(), rel=1e-14)
    for path in folder.glob("tables/*.csv"):
        for row in read_export(path):
            for field in [*row, *row.values()]:
                assert not field.startswith(("=", "+", "@"))
                assert not field.startswith("-") or float(field) < 0


def test_names_stay_text_in_every_figure(folder):
    assert "<c>" not in (folder / "report.html").read_text()
    for path in folder.glob("figures/*.svg"):
        text = "".join(ElementTree.parse(path).getroot().itertext())
        assert all(name in text for name in AWKWARD), path.name


def compiled(folder, body, preamble=""):
    """Compile a two-column article, and return the log."""
    (folder / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{booktabs,graphicx}}{preamble}"
        + "\n".join([r"\begin{document}", *body, r"\end{document}"])
    )
    return run("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper", cwd=folder)


def test_the_latex_compiles_and_names_stay_text(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    body = [rf"\input{{tables/{path.name}}}\clearpage" for path in folder.glob("tables/*.tex")]
    body += [
        rf"\noindent\includegraphics[width=\linewidth]{{figures/{path.name}}}\par"
        for path in folder.glob("figures/*.pdf")
    ]
    body += [r"See \ref{tab:made-up-means}.\nocite{*}\bibliographystyle{plain}"]
    body += [r"\bibliography{references}"]
    assert not re.search("Overfull|too large", compiled(tmp_path, body))
    assert "Warning" not in run("bibtex", "paper", cwd=tmp_path)
    compiled(tmp_path, body)
    text = " ".join(run("pdftotext", "paper.pdf", "-", cwd=tmp_path).split())
    tables = text.partition("See ")[0].replace("ñ", "n")
    for piece in ["& <c>", "=1+1", "$ 5%", "[z]\\#", "--n"]:
        assert piece in tables
    assert re.search(r"See (\d+)\.", text)[1] == re.search(r"Table (\d+): Means over", text)[1]
    for cited in ["Ana & {Bo. 5% data.", "The CHC adaptive search", "Statistical comparisons"]:
        assert cited in text
    assert "knnbench contributors" in text
    cited = set(re.findall(r"\\citation\{(.+)\}", (tmp_path / "paper.aux").read_text())) - {"*"}
    keys = set(",".join(cited).split(","))
    assert {"eshelman1991chc", "chawla2002smote", "cortes1995support", "pedregosa2011scikit"} < keys
    assert keys <= set(re.findall(r"\\bibitem\{(.+)\}", (tmp_path / "paper.bbl").read_text()))


def test_well_known_classes_are_cited_and_every_key_has_an_entry():
    forest = {"method": "sklearn.ensemble.RandomForestClassifier"}
    assert list(citations(keys_of_method(forest)).values()) == [
        "Breiman, 2001", "Pedregosa et al., 2011",
    ]  # fmt: skip
    assert keys_of_method({"method": "mine.py"}) == keys_of_method({"method": "enn"}) == []
    table = yaml.safe_load((HOME / "lib/knnbench/report/templates/cited.yaml").read_bytes())
    papers = (HOME / "lib/knnbench/report/templates/references.bib").read_text()
    keys = re.findall(r"(?m)^@\w+\{(.+),", papers)
    assert len(keys) == len(set(keys) | set().union(*table.values()))
    labels = citations(keys)
    assert labels["demsar2006statistical"] == "Demšar, 2006"
    assert labels["garcia2008extension"] == "García and Herrera, 2008"
    assert not re.search(r"[\\{}]", "".join(labels.values()))


def test_within_a_float_of_the_authors_a_table_is_bare(folder, tmp_path):
    """The manual shows this use."""
    shutil.copy(folder / "tables/means.tex", tmp_path)
    own = r"\begin{table}\caption{Mine}\resizebox{\linewidth}{!}{\input{means}}\end{table}"
    assert "Overfull" not in compiled(tmp_path, [own, r"\input{means}"])
    text = run("pdftotext", "paper.pdf", "-", cwd=tmp_path)
    assert sorted(re.findall(r"Table \d: \w+", text)) == ["Table 1: Mine", "Table 2: Means"]
    assert text.count("=1+1") >= 2


@pytest.fixture(scope="module")
def survey():
    methods = list(all_methods("selection"))
    methods = [*methods, *numbered("another-method-", 45)][: max(45, len(methods))]
    study = yaml.safe_load((HOME / "config/config.yaml").read_bytes())["studies"]
    return made_up("selection", study["selection-survey"]["datasets"], methods)


def assert_fit_unshrunk(tables, folder):
    """Check that no part is scaled below 88 %, since scaling alone would make anything fit."""
    spy = r"\let\shrink\resizebox\renewcommand\resizebox[3]{\sbox0{#3}"
    spy += r"\typeout{WIDTH \the\wd0 OF \the\linewidth}\shrink{#1}{#2}{\usebox0}}"
    log = compiled(folder, [as_latex(table) + r"\clearpage" for table in tables], spy)
    assert not re.search("Overfull|too large|multiply defined", log)
    widths = re.findall(r"WIDTH ([\d.]+)ptOF ([\d.]+)pt", log)
    assert len(widths) > len(tables)
    assert min(float(room) / float(width) for width, room in widths) > 0.88


def test_the_surveys_tables_fit_a_two_column_article(survey, tmp_path):
    summary = Summary(survey)
    result, scores = summary.compare(TEST_ACCURACY), summary.score_table(TEST_ACCURACY)
    protocol = Document("", describe_study(summary, result)[1:], []).blocks()
    tables = [scores, *overview.means(summary), *protocol]
    for make in (significance_tables.pairwise_matrix, significance_tables.all_pairs_table):
        tables.append(make(result, TEST_ACCURACY))
    assert_fit_unshrunk(tables, tmp_path)

    latex = as_latex(scores)
    assert latex.count("\nMean &") == latex.count("\nMean rank &") == latex.count("toprule") > 1
    (tmp_path / "accuracy.tex").write_text(latex)  # `knnbench compare` joins the parts again
    read = read_scores(tmp_path / "accuracy.tex", {})
    assert_frame_equal(read, summary.by_dataset("test_accuracy"), check_names=False, atol=0.005)


@pytest.mark.slow
def test_every_table_of_the_survey_fits(survey, tmp_path):
    tables = [each for each in document_of(survey).blocks() if isinstance(each, Table)]
    assert_fit_unshrunk(tables, tmp_path)


def test_every_reference_has_its_authors_and_year_where_they_are_known(tmp_path):
    catalogue = Catalogue.load(HOME / "resources/datasets.yaml").entries
    datasets = [entry | {"catalogue_name": name} for name, entry in catalogue.items()]
    papers = (HOME / "lib/knnbench/report/templates/references.bib").read_text()
    citation = yaml.safe_load((HOME / "CITATION.cff").read_bytes())
    keys = re.findall(r"(?m)^@\w+\{(.+),", papers)
    text = bibliography(keys, citation["version"], {"datasets": datasets})
    entries = dict(re.findall(r"(?ms)^@\w+\{(.+?),(.*?)^\}", text))

    def lacking(field):
        return {key for key, body in entries.items() if f" {field} = " not in body}

    assert lacking("title") == set()
    assert lacking("author") == {"data-splice", "data-bupa", "data-shuttle"}  # UCI names none
    assert lacking("year") == {"garcia-ssma", "data-shuttle", "data-elnino"}
    assert "author = {B. Becker and R. Kohavi}" in entries["data-adult"]
    year, [author] = citation["date-released"].year, citation["authors"]
    for fact in (citation["title"], author["name"], citation["version"], f"year = {{{year}}}"):
        assert fact in entries["knnbench"]
    (tmp_path / "all.bib").write_text(text)
    (tmp_path / "all.aux").write_text("\\citation{*}\n\\bibstyle{plain}\n\\bibdata{all}\n")
    assert "Warning" not in run("bibtex", "all", cwd=tmp_path)
