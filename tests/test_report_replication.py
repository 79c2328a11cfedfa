import pandas as pd
import pytest
import yaml

from synthetic_results import PUBLISHED, bibtex_of, document_of, made_up, table_of, text_of


def paper(name):
    return yaml.safe_load((PUBLISHED / f"{name}.yaml").read_bytes())


def following(name, task, methods, missing=()):
    datasets = paper(name)["datasets"]
    results = made_up(task, list(datasets), methods, missing)
    for dataset in results.study["datasets"]:
        protocol = dict(datasets[dataset["name"]])
        dataset["nominal"] = protocol.pop("nominal")
        dataset["split"] = protocol | {"seed": 0, "repeats": 1}
    return results


def verdicts(document):
    return [row["Here"].text == "holds" for row in table_of(document, "paper-claims").values()]


def test_the_restated_figures_equal_the_reference_tables(test_data):
    ssma, context = paper("ssma"), paper("knn-sp")["context"]
    for method, *means in pd.read_csv(test_data / "reference/paper-table-3.csv").to_numpy():
        assert ssma["means"][method.lower()] == means
    for measure, method, other, verdict in pd.read_csv(
        test_data / "reference/paper-table-4.csv"
    ).to_numpy():
        assert ssma["wilcoxon"][measure][method][ssma["methods"].index(other)] == verdict
    arrmse = pd.read_csv(
        test_data / "reference/multi-target/spyromitros2014_arrmse.csv", index_col=0
    )
    assert (context["methods"], context["scores"]) == (list(arrmse), arrmse.T.to_dict("list"))


@pytest.mark.parametrize("swapped", [False, True])
def test_ssmas_verdicts_follow_the_results(swapped):
    printed = paper("ssma")
    results = following("ssma", "selection", printed["methods"])
    folds, source = results.folds, {"ssma": "iga", "iga": "ssma"} if swapped else {}
    means = [printed["means"][source.get(method, method)] for method in folds.method]
    folds[printed["means"]["measures"]] = means
    folds["balance"] = (folds.test_accuracy + folds.reduction) / 2
    document = document_of(results)

    # Every data set has the same scores, so every pair differs, and chc beats ssga in balance.
    expected = [True] * 6 + [False, True, True, True, True, False]
    if swapped:
        expected = [False] * 6 + [False, True, False, True, False, False]
    assert verdicts(document) == expected
    assert f"12 claims, {sum(expected)} hold" in text_of(document.opening)
    row = table_of(document, "paper-means")["ssma"]
    assert row["Reduction %"].csv_extras["verdict"] == ("lower" if swapped else "agrees")
    cell = table_of(document, "paper-wilcoxon-balance")["ssma"]["chc"]
    assert (cell.value, cell.tone) == (("worse", "differs") if swapped else ("better", ""))
    assert (
        table_of(document, "paper-wilcoxon-test-accuracy")["ssma"][">"].csv_extras["in the paper"]
        == 2
    )


@pytest.mark.parametrize("chosen_k_helps", [True, False])
def test_knn_sps_verdicts_follow_the_results(chosen_k_helps):
    results = following("knn-sp", "multi-target", ["extra", *paper("knn-sp")["methods"]])
    errors = {"extra": 0.1, "ibkmtr": 0.6, "ibkmtrw": 0.6, "ibkmtrcv": 0.5, "ibkmtrcvw": 0.4}
    scores = results.folds.method.map(errors)
    results.folds["arrmse"] = scores if chosen_k_helps else 1 - scores
    document = document_of(results)
    assert verdicts(document) == [True] + [chosen_k_helps] * 5
    assert table_of(document, "paper-context")["edm"]["MORF (other folds)"].value == 0.7338
    assert "gonzalez2016knnsp" in bibtex_of(document)


def test_a_partial_study_gets_no_verdict():
    methods = paper("knn-sp")["methods"]
    document = document_of(following("knn-sp", "multi-target", methods, [("edm", "ibkmtr")]))
    [section] = (each for each in document.sections if each.title == "Replication")
    assert "no verdict" in section.blocks[-1].text
