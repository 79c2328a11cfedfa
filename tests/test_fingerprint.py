"""Which edits change a fingerprint, shown on a toy package that takes the place of knnbench."""

import pytest

import knnbench
from knnbench.core import fingerprint
from knnbench.core.fingerprint import code_fingerprint

TOY = {
    "task.py": '''
"""A task."""
from typing import TYPE_CHECKING
from knnbench.core.files import write
from knnbench.helper import halve
from knnbench.pages import heading
if TYPE_CHECKING:
    from knnbench.hints import Rows
LEAST = 2
TITLE = heading("Results")
def checked(rows):
    if len(rows) < LEAST:
        raise ValueError(f"{len(rows)} rows are too few")
    return rows
def fit(rows):
    return halve(checked(rows))  # the first half
def score(rows):
    return 0.5 * len(rows)
''',
    "helper.py": "def halve(rows):\n    from . import late\n    return rows[: late.HALF]",
    "late.py": "HALF = 5",
    "pages.py": "heading = str.upper",
    "hints.py": "Rows = list",
    "core/files.py": "write = print",
    "methods/first.py": """
from knnbench.methods.costs import linear
REFERENCES = ["hart"]
job_cost = linear(4)
def select(train, rng, k=3): ...
""",
    "methods/costs.py": "def linear(seconds): return 1500 * seconds",
}
FIT, TASK, METHOD = "knnbench.task:fit", "knnbench.task", "knnbench.methods.first"


@pytest.fixture
def toy(tmp_path, monkeypatch):
    for name, source in TOY.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
    monkeypatch.setattr(knnbench.__spec__, "submodule_search_locations", [str(tmp_path)])
    monkeypatch.setattr(fingerprint, "_our_module_path", fingerprint._find_module)
    return tmp_path


@pytest.mark.parametrize(
    ("file", "old", "new", "affected"),
    [
        ("task.py", "A task.", "One task.", set()),
        ("task.py", "the first half", "a half", set()),
        ("task.py", "halve(checked(rows))", "halve(\n checked( rows ),\n)", set()),
        ("task.py", "are too few", "are not enough", set()),
        ("task.py", "ValueError", "TypeError", {FIT, TASK}),
        ("task.py", "halve(checked(rows))", "halve(rows)", {FIT, TASK}),
        ("task.py", "< LEAST", "<= LEAST", {FIT, TASK}),
        ("task.py", "LEAST = 2", "LEAST = 3", {FIT, TASK}),
        ("task.py", "LEAST = 2", "LEAST = 2\nprint()", {FIT, TASK}),
        ("task.py", "0.5", "0.4", {TASK}),
        ("task.py", "Results", "Scores", {TASK}),
        ("task.py", "def score", "def new(): ...\ndef score", {TASK}),
        ("helper.py", "[: late", "[1 : late", {FIT, TASK}),
        ("late.py", "5", "6", {FIT, TASK}),
        ("pages.py", "upper", "lower", {TASK}),
        ("hints.py", "list", "tuple", set()),
        ("core/files.py", "print", "repr", set()),
        ("methods/first.py", "k=3", "k=5", {METHOD}),
        ("methods/first.py", "hart", "gates", set()),
        ("methods/first.py", "linear(4)", "linear(5)", set()),
        ("methods/costs.py", "1500", "1600", set()),
    ],
)
def test_an_edit_changes_the_fingerprints_of_the_code_that_it_can_affect(
    toy, file, old, new, affected
):
    before = {name: code_fingerprint(name) for name in (FIT, TASK, METHOD)}
    assert old in TOY[file]
    (toy / file).write_text(TOY[file].replace(old, new))
    assert {name for name in before if code_fingerprint(name) != before[name]} == affected


@pytest.mark.parametrize("template", ["x = {}", "match x:\n    case {}: pass"])
def test_constants_that_are_false_or_equal_are_told_apart(toy, template):
    constants, found = ["None", "False", "True", "0", "0.0", "1", "''", "b''", "[]"], set()
    for constant in constants:
        (toy / "late.py").write_text(template.format(constant))
        found.add(code_fingerprint("knnbench.late"))
    assert len(found) == len(constants)
