import hashlib

import ncompress
import pytest

from knnbench.core.errors import InputError
from knnbench.data import download as download_module
from knnbench.data.catalogue import Catalogue
from knnbench.data.download import download
from own_files import zipped

CONTENT = b"1,2,a\n3,4,b\n"
LEGACY, ZIP, MIRRORED = "/legacy/toy/toy.data", "/public/7/toy+set.zip", "/mirror/uci/toy/toy.data"


def beside_an_index(name, content):
    return zipped({"Index": "not this one", name: content})


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download_module._get.retry, "sleep", lambda _: None)

    def fetch(mirror=None, path="uci/toy/toy.data"):
        entry = {
            "zip": "7/toy+set",
            "source": {"files": {path: hashlib.sha256(CONTENT).hexdigest()}},
        }
        hosts = {"uci": f"{server.url}/legacy", "uci-zip": f"{server.url}/public"}
        download(Catalogue({"toy": entry}, hosts).remote_files()[path], mirror, tmp_path / "out")
        return (tmp_path / "out").read_bytes()

    return fetch


@pytest.mark.parametrize("fault", [502, "cut"])
def test_passing_faults_are_retried(server, fetch, fault):
    server.answers[LEGACY] = [fault, fault, CONTENT]
    assert fetch() == CONTENT
    assert server.hits == {LEGACY: 3}


@pytest.mark.parametrize(("answer", "tries"), [(404, 1), (503, 3), (b"<html>Moved</html>", 1)])
def test_the_archive_stands_in_for_the_legacy_url(server, fetch, answer, tries):
    server.answers |= {LEGACY: [answer], ZIP: [beside_an_index("toy/toy.data", CONTENT)]}
    assert fetch() == CONTENT
    assert server.hits == {LEGACY: tries, ZIP: 1}


def test_a_mirror_url_comes_first(server, fetch):
    server.answers |= {MIRRORED: [CONTENT], LEGACY: [CONTENT]}
    assert fetch(f"{server.url}/mirror/") == CONTENT
    assert server.hits == {MIRRORED: 1}


@pytest.mark.parametrize("as_url", [False, True])
def test_a_mirror_folder_comes_first_unless_its_copy_is_bad(server, fetch, tmp_path, as_url):
    copy = tmp_path / "my mirror/uci/toy/toy.data"
    copy.parent.mkdir(parents=True)
    mirror = copy.parents[2].as_uri() if as_url else str(copy.parents[2])
    server.answers[LEGACY] = [CONTENT]
    for content, hits in [(CONTENT, 0), (CONTENT[:-1], 1)]:
        copy.write_bytes(content)
        assert (fetch(mirror), server.hits[LEGACY]) == (CONTENT, hits)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("cut", "no complete answer in 3 attempts"),
        (CONTENT[:-2], "its SHA-256 is"),
        (b"<!DOCTYPE html><h1>Down for maintenance</h1>", "it is a web page, not the file"),
        (502, "HTTP 502"),
    ],
)
def test_nothing_bad_is_kept(server, fetch, tmp_path, answer, reason):
    server.answers[LEGACY] = [answer]
    with pytest.raises(InputError, match=f"(?s){server.url}{LEGACY}: {reason}.*KNNBENCH_MIRROR"):
        fetch()
    assert not list(tmp_path.iterdir())


def test_a_z_file_is_checked_by_its_content_and_stored_as_served(server, fetch):
    packed = ncompress.compress(CONTENT)
    server.answers |= {f"{LEGACY}.Z": [b"junk"], ZIP: [beside_an_index("toy.data.Z", packed)]}
    assert fetch(path="uci/toy/toy.data.Z") == packed


@pytest.mark.parametrize(
    "archive", [b"junk", beside_an_index("other", CONTENT), beside_an_index("toy.data", b"x")]
)
def test_a_failure_names_every_source_and_leaves_no_file(server, fetch, tmp_path, archive):
    server.answers |= {LEGACY: [b"other bytes"], ZIP: [archive]}
    with pytest.raises(InputError) as failure:
        fetch(server.url.replace("//", "//me:secret@") + "/mirror")
    message = str(failure.value)
    for part in (
        "uci/toy/toy.data",
        f"{MIRRORED}: HTTP 404",
        f"{LEGACY}: its SHA",
        ZIP,
        "KNNBENCH_MIRROR",
    ):
        assert part in message
    assert "secret" not in message
    assert not list(tmp_path.iterdir())
