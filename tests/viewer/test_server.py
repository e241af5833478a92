"""`fairtrial view` as a command, and who may use it."""

import re
import shutil
import signal
import socket
from html import unescape
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import httpx
import pytest

from fairtrial.viewer.server import serving

FIXTURES = Path(__file__).parents[1] / "store"


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=120) as opened:
        yield opened


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("empty")) as address:
        yield address


@pytest.mark.slow
def test_the_first_line_is_the_address_and_ctrl_c_ends_it(project, client):
    process = project.start("view")
    try:
        address = process.stdout.readline().strip()
        assert urlsplit(address).hostname == "127.0.0.1"
        assert "fairtrial run" in client.get(address).text
        busy = project.cli("view", "--port", str(urlsplit(address).port), status=2)
        assert "another program is using it" in busy.stderr
    finally:
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=60)
    assert process.returncode == 0 and "Traceback" not in said
    assert not any(project.folder.iterdir())


def test_it_listens_on_loopback_alone_and_frees_its_port(tmp_path, client, monkeypatch):
    bound, create = [], socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda at: bound.append(at) or create(at))
    with serving(tmp_path) as first:
        client.get(first)
    port = urlsplit(first).port
    with serving(tmp_path, port=port) as second:
        assert client.get(second).status_code == 200
        assert client.get(first).status_code == 403
    assert bound == [("127.0.0.1", 0), ("127.0.0.1", port)]


@pytest.mark.parametrize("path", ["/", "/runs/1/", "/style.css", "/static/viewer.js", "/é/", "//"])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_nothing_is_served_without_the_secret(client, address, method, path):
    client.get(address)  # which must leave no cookie to be let in by
    parts = urlsplit(address)
    answer = client.request(method, f"http://{parts.netloc}{path}")
    assert answer.status_code == 403 and parts.path.strip("/") not in answer.text
    assert not client.cookies


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "127.0.0.1.other.example"},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"origin": "null", "sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_are_refused_even_with_the_secret(client, address, headers):
    assert client.get(address, headers=headers).status_code == 403
    assert client.post(f"{address}runs/1/reveal", headers=headers).status_code == 403


@pytest.mark.parametrize("path", ["", "audit", "no/such/page", "../"])
def test_no_answer_may_be_framed_cached_or_named_as_a_referrer(client, address, path):
    headers = client.get(address + path).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert (headers["referrer-policy"], headers["cache-control"]) == ("no-referrer", "no-store")


@pytest.mark.slow
@pytest.mark.parametrize("fixture", ["format-1", "format-2"])
def test_an_old_store_opens_whole_and_looking_leaves_it_alone(tmp_path, client, fixture):
    store = shutil.copytree(FIXTURES / fixture / "store", tmp_path / "store")

    def contents():
        return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}

    before = contents()
    with serving(store=store) as address:
        pages = [address, f"{address}audit"]
        for each in pages:  # which grows
            answer = client.get(each)
            assert answer.status_code == 200, each
            links = re.findall(r'href="([^"]*/runs/\d+/(?:(?:attempt|file)\?[^"]*)?)"', answer.text)
            for link in links:
                link = re.sub(r"&skip=\d+", "", urljoin(address, unescape(link)))
                pages += [link] * (link not in pages)
    assert any("/file?" in each for each in pages)
    assert contents() == before


def test_a_damaged_store_is_explained(tmp_path, client):
    (tmp_path / "store.db").write_text("not a database, but long enough to be read as one" * 9)
    with serving(store=tmp_path) as address:
        assert "cannot use the store" in client.get(address).text
