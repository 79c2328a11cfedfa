import gc
import os
import pickle
import re
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from knnbench.core import fingerprint
from knnbench.data.catalogue import Catalogue
from knnbench.home import HOME
from knnbench.methods.import_scope import ImportScope
from own_files import read
from scratch import Folder


def pytest_configure():
    """Imports and numba's compiler make many lasting objects, so collect garbage less often."""
    # A fork hangs in OpenMP if its parent has used OpenMP's threads, as scikit-learn does.
    os.environ["OMP_NUM_THREADS"] = "1"
    gc.set_threshold(100_000)


def pytest_collection_modifyitems(items):
    """Start with the SLURM tests, which mostly wait. At the end, they would leave cores idle."""
    items.sort(key=lambda item: item.path.name != "test_slurm.py")


def pytest_collection_finish():
    """Spare the collector all that is imported, above all in forks, which would copy it."""
    gc.freeze()


def pytest_make_parametrize_id(val, argname):
    """Keeps bytes out of ids: an archive holds the time, and all workers must collect the same."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True, scope="session")
def _parse_the_catalogue_once():
    """Every plan loads it, and parsing takes longer than the plan. Each gets a copy of its own."""
    load, shipped = Catalogue.load, HOME / "resources/datasets.yaml"
    pickled = pickle.dumps(load(shipped))

    def copy_or_load(path):
        return pickle.loads(pickled) if path == shipped else load(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Catalogue, "load", staticmethod(copy_or_load))
        yield


@pytest.fixture(autouse=True)
def _leave_the_methods_folder():
    """A method's folder stays on the path, where its files could shadow those of a later test."""
    before = list(sys.path)
    yield
    if ImportScope.current:
        ImportScope.current.leave()
        ImportScope.current = None
    sys.path[:] = before


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("KNNBENCH_TEST_DATA")
    if not folder:
        pytest.skip("needs the real data: set KNNBENCH_TEST_DATA to the folder with data/mirror")
    return Path(folder).resolve()


class Handler(BaseHTTPRequestHandler):
    """Gives a path's answers in turn, then the last one again: bytes, a status, "cut", or
    (status, headers, bytes).
    """

    def do_GET(self):
        answers = self.server.answers.get(self.path, [404])
        answer = answers[min(self.server.hits[self.path], len(answers) - 1)]
        self.server.hits[self.path] += 1
        if isinstance(answer, int):
            self.send_error(answer)
            return
        status, headers, answer = answer if isinstance(answer, tuple) else (200, {}, answer)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.send_header("Content-Length", "1000" if answer == "cut" else str(len(answer)))
        self.end_headers()
        self.wfile.write(b"abc" if answer == "cut" else answer)

    def do_CONNECT(self):
        self.server.hits[self.path] += 1
        self.send_error(502)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """A loopback server. It is also the proxy for all other hosts, and refuses them."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.answers, running.hits = {}, Counter()
        running.url = f"http://127.0.0.1:{running.server_port}"
        for name, value in [("http", running.url), ("https", running.url), ("no", "127.0.0.1")]:
            monkeypatch.setenv(f"{name}_proxy", value)
            monkeypatch.setenv(f"{name}_proxy".upper(), value)
        monkeypatch.delenv("KNNBENCH_MIRROR", raising=False)
        monkeypatch.setenv("KNNBENCH_DOWNLOAD_PATIENCE", "1")  # enough for one more attempt
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def folder(tmp_path, server):
    """A scratch folder for the real workflow, which `server` keeps from reaching another host."""
    return Folder(tmp_path / "my study")


@pytest.fixture
def edit(monkeypatch):
    """Makes a file of the package, or one definition in it, seem edited to every fingerprint."""
    edits, read = {}, Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + edits.get(path, b""))

    def append_statement(file, definition=None):
        path = fingerprint.PACKAGE / file
        assert re.search(rf"^(def |class )?{definition or ''}\b", path.read_text(), re.M)
        statement = f"{definition} = {definition}\n" if definition else "pass\n"
        edits[path] = edits.get(path, b"") + statement.encode()

    return append_statement


@pytest.fixture
def parse(tmp_path):
    def parse(text, suffix=".csv", **options):
        path = tmp_path / f"data{suffix}"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(path, **({"target": "kind"} if suffix == ".csv" else {}) | options)

    return parse
