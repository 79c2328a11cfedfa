"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml

from knnbench.cli import main
from knnbench.tasks.common.lookup import all_methods
from scratch import HOME

PAGES = {path: path.read_text() for path in [*HOME.glob("*.md"), *HOME.glob("[dc]*/*.md")]}


def blocks(page, language=r"\w+"):
    return re.findall(rf"```({language})\n(.*?)```", PAGES[HOME / "docs" / page], re.S)


def test_the_tutorial(folder):
    files = {"python": "typical.py", "yaml": "config/config.yaml"}
    (_, installation), *steps = blocks("tutorial.md")
    assert installation.startswith("pip install")
    for language, text in steps:
        if language in files:
            assert f"`{files[language]}`" in PAGES[HOME / "docs/tutorial.md"]
            fewer_folds = "    split: {folds: 2}\n" if language == "yaml" else ""
            (folder.path / files[language]).write_text(text + fewer_folds)
            continue
        for program, *arguments in map(shlex.split, text.splitlines()):
            if program == "cd":
                folder.path /= arguments[0]
                clinic = folder.data.read_text().replace("kind", "outcome", 1)
                (folder.path / "clinic.csv").write_text(clinic)
            else:
                folder.program(program, *arguments)
    assert "clinic" in set(folder.folds().dataset)
    reduction = folder.folds().groupby("method", sort=False).reduction.mean()
    names = ["typical (share=0.05)", "typical (share=0.2)", "1nn", "cnn", "TomekLinks"]
    assert list(reduction.index) == names
    np.testing.assert_allclose(reduction[:3], [95, 80, 0], atol=1)
    assert all(name in folder.report() for name in names)
    assert "is current" in folder.program("knnbench", "status")


@pytest.mark.parametrize(
    ("block", "params", "cases"), [(0, "{}", 12), (1, "{evaluations: 90}", 12), (2, "{}", 11)]
)
def test_the_toolkit_examples_pass_the_checks(block, params, cases, tmp_path, capsys):
    (tmp_path / "example.py").write_text(blocks("extending.md")[block][1])
    main(["check", str(tmp_path / "example.py"), "--params", params])
    assert capsys.readouterr().out.count(": ok") == cases


def test_the_example_for_raw_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doses = np.random.default_rng(0).normal(size=60)
    frame = pd.DataFrame({"dose": doses, "ward": ["north", "south", None] * 20})
    names = {"frame": frame, "labels": doses > 0, "doses": doses, "new": frame[:5]}
    exec(blocks("library.md", "python")[0][1], names)
    assert list(names["predicted"]) == list(names["same"]) == list(doses[:5] > 0)
    np.testing.assert_allclose(names["amounts"], doses[:5], atol=0.2)


def test_the_estimator_example():
    values = np.random.default_rng(0).normal(size=(60, 3))
    names = {"X": values, "y": values[:, 0] > 0, "Y": values[:, :2], "X_new": values[:5]}
    exec(blocks("library.md", "python")[1][1], names)
    assert 0 < len(names["X_small"]) < 30
    assert names["best"].best_score_ > 0.7
    assert names["predicted"].shape == (5, 2)


def test_every_parameter_is_named_in_a_section_about_its_method():
    sections = [
        set(re.findall(r"`([\w-]+)(?:: [^`]+)?`", section))
        for path, text in PAGES.items()
        if path.parent.name == "docs"
        for section in re.split(r"^## ", text, flags=re.M)
    ]
    missing = {}
    for name, method in all_methods().items():
        wanted = {name, *method.defaults}
        if absent := min((wanted - each for each in sections if name in each), key=len):
            missing[name] = absent
    assert missing == {}


def test_every_data_set_is_listed():
    catalogue = yaml.safe_load((HOME / "resources/datasets.yaml").read_text())["datasets"]
    assert set(catalogue) <= set(re.split(r"[ ,]", PAGES[HOME / "docs/data.md"]))


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda path: str(path.relative_to(HOME)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target], re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
