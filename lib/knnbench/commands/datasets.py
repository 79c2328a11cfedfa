"""List the catalogue's data sets, with their sizes and citations, or those of a study."""

from argparse import ArgumentParser, Namespace

from knnbench.commands.file_flags import show
from knnbench.commands.listing import entry
from knnbench.commands.project import add_config_argument, load_project
from knnbench.core.errors import unknown_name
from knnbench.home import HOME


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="DATASET", help="the sets to list (default: all)"
    )
    parser.add_argument(
        "--study", help="list this study's data sets, with its patterns and suites expanded"
    )
    add_config_argument(parser)


def run(arguments: Namespace) -> None:
    if arguments.study:
        _list_study(arguments)
    else:
        _list_catalogue(arguments)


def _list_study(arguments: Namespace) -> None:
    from knnbench.data.table import load_shape

    study = load_project(arguments.configfile).study_data(arguments.study)
    datasets = {data.name: data for data in study.datasets}
    for name in arguments.names or datasets:
        if name not in datasets:
            raise unknown_name(f"data set in {study.name}", name, datasets)
        data = datasets[name]
        shape = load_shape(data.rows.table_file) if data.rows.table_file.exists() else data.shape
        size = _size(shape._asdict(), data.target_kind.outputs) if shape else "not read yet"
        files = ", ".join(data.paths[:2]) + ", ..." * (len(data.paths) > 2)
        source = data.rows.attribution.get("citation", files)
        positive = f"Against the rest: {', '.join(data.positive)}" if data.positive else ""
        show(entry(f"{name}: {size}", [source, positive]))


def _size(shape: dict[str, int], outputs: str) -> str:
    return "{rows:,} rows, {inputs} inputs, {outputs} ".format_map(shape) + outputs


def _list_catalogue(arguments: Namespace) -> None:
    from knnbench.data.catalogue import Catalogue
    from knnbench.tasks.common.lookup import find_task

    catalogue = Catalogue.load(HOME / "resources" / "datasets.yaml")
    for name in arguments.names or catalogue.entries:
        data = catalogue.entry(name)
        size = _size(data["shape"], find_task(data["task"]).target_kind.outputs)
        offline = "; needs no network" if data["source"]["format"] == "bundled" else ""
        citation = data["citation"] + (f" DOI {data['doi']}" if "doi" in data else "")
        notes = [data[key] for key in ("note", "warning") if key in data]
        print(entry(f"{name} ({data['task']}): {size}{offline}", [citation, *notes]))
