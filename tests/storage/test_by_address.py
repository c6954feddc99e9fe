"""Releases named by URL. Every server is on loopback, and the refusal of other addresses is tested as a decision."""

import gzip
import hashlib
import io
import json
import threading
import uuid
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock
from urllib.parse import unquote, urlsplit

import pytest
from helpers import HEAD, codes, edit, make, rebuild, said, snapshot, status, write
from loopback_hub import Repo

from forcebody_meta import CannotRun, check, load
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.render.croissant.document import CONTEXT
from forcebody_meta.storage import retries
from forcebody_meta.storage.hub_pages import hub_page
from forcebody_meta.storage.public import is_public, peer_watch, private_address
from forcebody_meta.storage.web import Fetching, Wanted, download

TABLE = b"a,b\n1,x\n2,y\n"
ROWS = [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]
LOGIN = b"\n<!DOCTYPE html><html><body>Please sign in</body></html>"
TRUSTING = Fetching(allow_private=True)


class Site(ThreadingHTTPServer):
    """`pages` maps a path to bytes, or to a list of (status, body, headers), of which the last is repeated."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/{uuid.uuid4().hex}"
        self.pages, self.requests, self.sent, self.headers = {}, [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        site, path = self.server, unquote(urlsplit(self.path).path).split("/", 2)[2]
        site.requests.append(path)
        site.headers.append(self.headers)
        page = site.pages.get(path, [(404, b"", {})])
        if isinstance(page, bytes):
            tag = f'"{hashlib.md5(page).hexdigest()}"'
            page = [(304, b"", {}) if self.headers["If-None-Match"] == tag else (200, page, {"ETag": tag})]
        code, body, headers = page.pop(0) if len(page) > 1 else page[0]
        site.sent += [path] * (code == 200)
        self.send_response(code)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(retries, "sleep", lambda seconds: None)
    server = Site()
    yield server
    server.shutdown()
    server.server_close()


def file_object(id, url, content, kind="text/csv"):
    digest = hashlib.sha256(content).hexdigest()
    return {"@type": "cr:FileObject", "@id": id, "contentUrl": url, "encodingFormat": kind, "sha256": digest}


def record_set(name, origin):
    def field(column, kind):
        source = origin | {"extract": {"column": column}}
        return {"@type": "cr:Field", "@id": f"{name}/{column}", "dataType": kind, "source": source}

    return {"@type": "cr:RecordSet", "@id": name, "field": [field("a", "sc:Integer"), field("b", "sc:Text")]}


def document(distribution, record_sets):
    return {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": "Remote",
        "description": "A synthetic table.",
        "license": "https://spdx.org/licenses/MIT.html",
        "url": "https://example.org/remote",
        "creator": {"@type": "sc:Organization", "name": "Example Lab"},
        "datePublished": "2026-05-06",
        "version": "1.0.0",
        "citeAs": "Example Lab, 2026.",
        "distribution": distribution,
        "recordSet": record_sets,
    }


def tables_at(**urls):
    files = [file_object(f"{name}-file", url, TABLE) for name, url in urls.items()]
    record_sets = [record_set(name, {"fileObject": {"@id": f"{name}-file"}}) for name in urls]
    return json.dumps(document(files, record_sets)).encode()


@pytest.fixture
def address(site):
    site.pages = {"meta/croissant.json": tables_at(t=f"{site.url}/files/t.csv"), "files/t.csv": TABLE}
    return f"{site.url}/meta/croissant.json"


def fetched(release, **options):
    return check(release, **{"fetch": "all", "allow_private": True} | options)


def records(release, name="t"):
    return list(load(release, download=True, allow_private=True).records(name))


@pytest.mark.parametrize(
    "ip",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::",
        "::1",
        "fe80::1%eth0",
        "fc00::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "::10.0.0.1",
    ],
)
def test_what_is_not_public(ip):
    assert not is_public(ip)


def test_a_name_is_public_only_if_all_its_addresses_are():
    names = {
        "public": ["93.184.215.14", "2606:2800::1", "::ffff:93.184.215.14"],
        "mixed": ["93.184.215.14", "10.0.0.5"],
    }
    assert private_address("public", names.get) is None
    assert private_address("mixed", names.get) == "10.0.0.5"


def test_a_private_address_is_refused_before_any_connection(site, monkeypatch):
    monkeypatch.setattr("socket.create_connection", lambda *args, **options: pytest.fail("a connection was opened"))
    with pytest.raises(Unreadable, match="127.0.0.1, which is not on the public internet") as refusal:
        download(Wanted(f"{site.url}/t.csv", "t.csv"), Fetching())
    assert refusal.value.finding.code == "private-address"


def test_a_web_page_is_a_fault_unless_it_is_the_file(site):
    site.pages, url = {"page": LOGIN}, f"{site.url}/page"
    assert download(Wanted(url, "a.html", is_page=True), TRUSTING).file.read_bytes() == LOGIN
    assert download(Wanted(url, "a.txt", {"md5": hashlib.md5(LOGIN).hexdigest()}), TRUSTING).file.read_bytes() == LOGIN
    with pytest.raises(Unreadable) as refusal:
        download(Wanted(url, "a.csv"), TRUSTING)
    assert refusal.value.finding.code == "login-page"


def test_the_peer_is_vetted_in_case_a_second_look_up_differs():
    def connect(host, peer):
        stream = Mock(**{"get_extra_info.return_value": (peer, 443)})
        trace = peer_watch("data.example", CannotRun)
        trace("connection.connect_tcp.started", {"host": host})
        trace("connection.connect_tcp.complete", {"return_value": stream})

    connect("data.example", "93.184.215.14")
    connect("the-users-proxy.example", "10.0.0.5")
    with pytest.raises(CannotRun, match="10.0.0.5"):
        connect("data.example", "10.0.0.5")


def test_a_redirect_is_vetted_like_the_first_address(site):
    elsewhere = f"{site.url}/real.json".replace("127.0.0.1", "localhost")
    site.pages = {"c.json": [(302, b"", {"Location": elsewhere})]}
    with pytest.raises(CannotRun, match="not on the public internet"):
        check(f"{site.url}/c.json")
    assert site.requests == ["c.json"]


def test_passing_faults_and_redirects_are_ridden_out(site):
    cut_short = (200, TABLE[:5], {"Content-Length": len(TABLE)})
    site.pages = {"old": [(503, b"", {}), (301, b"", {"Location": "new"})], "new": [cut_short, (200, TABLE, {})]}
    assert download(Wanted(f"{site.url}/old", "t.csv"), TRUSTING).file.read_bytes() == TABLE


def test_no_credentials_are_sent_or_shown(site, tmp_path, monkeypatch):
    write(tmp_path, {".netrc": "machine 127.0.0.1 login me password secret\n"})
    monkeypatch.setenv("NETRC", str(tmp_path / ".netrc"))
    with pytest.raises(Unreadable, match="answers 404") as error:
        download(Wanted(site.url.replace("://", "://me:secret@") + "/t.csv?token=secret", "t.csv"), TRUSTING)
    assert error.value.finding.code == "dead-link"
    assert "secret" not in str(error.value)
    assert [headers["Authorization"] for headers in site.headers] == [None]


@pytest.mark.parametrize("headers", [{}, {"Content-Length": None}], ids=["declared", "undeclared"])
def test_the_cap_on_size(site, monkeypatch, headers):
    monkeypatch.setenv("FORCEBODY_META_DOWNLOAD_GB", "0.000001")
    site.pages = {"t.csv": [(200, b"x" * 1001, headers)]}
    with pytest.raises(Unreadable, match="larger than 1.0 kB"):
        download(Wanted(f"{site.url}/t.csv", "t.csv"), TRUSTING)


def test_a_file_without_a_digest_is_cached_until_it_changes(site):
    wanted = Wanted(f"{site.url}/t.csv", "t.csv")
    for content in (TABLE, TABLE, b"new"):
        site.pages = {"t.csv": content}
        assert download(wanted, TRUSTING).file.read_bytes() == content
    assert site.sent == ["t.csv"] * 2


@pytest.mark.parametrize(
    "url, page",
    [
        ("https://huggingface.co/datasets/a/b", ("a/b", None, "")),
        ("https://hf.co/datasets/a/b.c/viewer/default/train?row=3", ("a/b.c", None, "")),
        ("https://huggingface.co/datasets/a/b/tree/refs%2Fheads%2Fx", ("a/b", "refs/heads/x", "")),
        ("https://huggingface.co/datasets/a/b/blob/v1/m/c%20d.json?download=true", ("a/b", "v1", "m/c d.json")),
        ("https://huggingface.co.example.org/datasets/a/b", None),
        ("https://huggingface.co/api/datasets/a/b/croissant", None),
    ],
)
def test_the_hubs_pages_are_recognised(url, page):
    assert hub_page(url) == page


@pytest.mark.parametrize("page, words", [(LOGIN, "a web page"), ([(404, b"", {})], "answers 404")])
def test_an_address_that_gives_no_croissant_file(site, page, words):
    site.pages = {"dataset": page}
    with pytest.raises(CannotRun, match=f"{words}.*Name the Croissant file itself"):
        check(f"{site.url}/dataset")


def test_other_schemes_are_refused():
    with pytest.raises(CannotRun, match="ftp:// is not supported"):
        check("ftp://127.0.0.1/croissant.json")


def test_named_files_are_fetched_only_on_request(address, site):
    assert status(check(address), "digest-mismatch") == "skipped"
    with pytest.raises(CannotRun, match="download=True"):
        list(load(address).records("t"))
    assert set(site.requests) == {"meta/croissant.json"}


def test_a_local_release_uses_the_network_only_on_request(address, site, tmp_path):
    write(tmp_path, {"croissant.json": site.pages["meta/croissant.json"]})
    check(tmp_path)
    assert site.requests == []
    assert records(tmp_path) == ROWS


def test_review_and_import_take_a_url(address, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("import", address).status == 0
    assert "name: Remote" in (tmp_path / "dataset.yaml").read_text()
    assert cli("review", address, "--fetch", "--allow-private", "-o", "page.html").status == 0
    assert "t.csv" in (tmp_path / "page.html").read_text()


def test_a_fetched_release_is_checked_in_full(address):
    report = fetched(address)
    assert codes(report) == set()
    assert {status(report, code) for code in ("dead-link", "digest-mismatch", "value-mismatch")} == {"passed"}


def test_a_private_address_in_the_file_needs_the_flag(address, site):
    assert "--allow-private" in said(fetched(address, allow_private=False), "private-address")
    with pytest.raises(CannotRun, match="not on the public internet"):
        list(load(address, download=True).records("t"))
    assert "files/t.csv" not in site.requests


@pytest.mark.parametrize(
    "page, code, words",
    [
        ([(404, b"", {})], "dead-link", "answers 404"),
        ([(500, b"", {})], "dead-link", "answers 500"),
        ([(302, b"", {"Location": "t.csv"})], "dead-link", "redirects more than"),
        ([(302, b"", {"Location": "ftp://127.0.0.1/t.csv"})], "dead-link", "only http and https"),
        ([(403, b"", {})], "login-page", "answers 403"),
        (LOGIN, "login-page", "a web page"),
        (TABLE + b"3,z\n", "digest-mismatch", hashlib.sha256(TABLE).hexdigest()),
    ],
)
def test_what_is_wrong_with_a_link_is_a_finding(address, site, page, code, words):
    site.pages["files/t.csv"] = page
    report = fetched(address)
    assert words in said(report, code)
    assert status(report, "value-mismatch") != "passed"
    with pytest.raises(CannotRun, match=words):
        records(address)


def test_load_trusts_the_cache_and_check_asks_again(address, site):
    assert records(address) == ROWS
    del site.pages["files/t.csv"]
    assert records(address) == ROWS
    assert site.requests.count("files/t.csv") == 1
    assert "dead-link" in codes(fetched(address))


def test_load_fetches_only_what_it_needs(site):
    urls = {"t": "data/t 1.csv", "u": f"{site.url}/api/file/42", "v": f"{site.url}/other/t%201.csv"}
    site.pages = {"c.json": tables_at(**urls), "data/t 1.csv": TABLE, "api/file/42": TABLE, "other/t 1.csv": TABLE}
    for name, path in (("t", "data/t 1.csv"), ("u", "api/file/42"), ("v", "other/t 1.csv")):
        site.sent.clear()
        assert records(f"{site.url}/c.json", name) == ROWS
        assert set(site.sent) - {"c.json"} == {path}


def test_the_data_of_a_remote_croissant_file_may_be_local(address, site, tmp_path):
    assert list(load(address, write(tmp_path, {"t.csv": TABLE})).records("t")) == ROWS
    assert "files/t.csv" not in site.requests


def test_a_set_inside_a_fetched_archive(site):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("parts/t.csv", TABLE)
    zipped = file_object("zip", f"{site.url}/all.zip", packed.getvalue(), "application/zip")
    parts = {"@type": "cr:FileSet", "@id": "parts", "containedIn": {"@id": "zip"}, "includes": "parts/*.csv"}
    described = document(
        [zipped, parts | {"encodingFormat": "text/csv"}], [record_set("t", {"fileSet": {"@id": "parts"}})]
    )
    site.pages = {"c.json": json.dumps(described).encode(), "all.zip": packed.getvalue()}
    assert records(f"{site.url}/c.json") == ROWS


def test_our_own_release_on_a_plain_web_server(demo, site):
    edit(demo / "dataset.yaml", "expect:", f"hosting: {{base_url: '{site.url}'}}\nexpect:")
    assert rebuild(demo).ok
    site.pages, address = snapshot(demo), f"{site.url}/croissant.json"
    some = fetched(address, fetch=2)
    assert (some.ok, status(some, "digest-mismatch")) == (True, "skipped")
    assert sum(path.endswith(".npz") for path in site.sent) == 2
    assert status(fetched(address), "digest-mismatch") == "passed"
    trials = load(address, download=True, allow_private=True).records("trials", "test", ["grf"])
    assert [trial["grf"].shape[1:] for trial in trials] == [(2, 3)] * 8


def test_a_page_of_the_hub(hub):
    repo = hub.repos[name := f"tests/{uuid.uuid4().hex}"] = Repo()
    repo.tags["v1"] = repo.commit({"croissant.json": tables_at(t="t.csv"), "t.csv": TABLE})
    repo.commit({"croissant.json": b"main has moved on"})
    for place in ("tree/v1", "blob/v1/croissant.json"):
        assert list(load(f"{hub.url}/datasets/{name}/{place}").records("t")) == ROWS
    assert "invalid-croissant" in codes(check(f"{hub.url}/datasets/{name}"))


def test_a_page_without_a_croissant_file_gives_the_one_that_the_hub_derives(hub):
    repo = hub.repos[name := f"tests/{uuid.uuid4().hex}"] = Repo()
    repo.branches["refs/convert/parquet"] = repo.commit({"default/train/0.csv": TABLE})
    repo.commit({"README.md": b"# Tables"})
    page = f"{hub.url}/datasets/{name}"
    clone = file_object("repo", f"{page}/tree/refs%2Fconvert%2Fparquet", b"", "git+https")
    parts = {"@type": "cr:FileSet", "@id": "parts", "containedIn": {"@id": "repo"}, "includes": "default/*/*.csv"}
    repo.generated_croissant = document(
        [clone, parts | {"encodingFormat": "text/csv"}], [record_set("t", {"fileSet": {"@id": "parts"}})]
    )
    assert list(load(page, download=True).records("t")) == ROWS
    assert [request for request in hub.signed if "/resolve/" in request or "convert" in request] == []


def test_relative_addresses_start_from_where_a_redirect_ends(site):
    moved = [(302, b"", {"Location": "v2/c.json"})]
    site.pages = {"latest": moved, "v2/c.json": tables_at(t="t.csv"), "v2/t.csv": TABLE}
    assert records(f"{site.url}/latest") == ROWS
    assert codes(fetched(f"{site.url}/latest")) == set()


@pytest.mark.parametrize("spelling", ["../data/t.csv", "{root}/data/t.csv"])
def test_an_address_outside_the_croissant_files_folder(site, spelling):
    site.pages = {"meta/c.json": tables_at(t=spelling.format(root=urlsplit(site.url).path)), "data/t.csv": TABLE}
    assert records(f"{site.url}/meta/c.json") == ROWS
    assert codes(fetched(f"{site.url}/meta/c.json")) == set()
    assert codes(check(f"{site.url}/meta/c.json"), "error") == set()


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv"])
def test_content_encoding_is_undone_unless_the_file_itself_is_packed(site, name):
    packed = gzip.compress(TABLE)
    meant = packed if name.endswith(".gz") else TABLE
    site.pages = {name: [(200, packed, {"Content-Encoding": "gzip"})]}
    wanted = Wanted(f"{site.url}/{name}", name, {"md5": hashlib.md5(meant).hexdigest()})
    assert download(wanted, TRUSTING).file.read_bytes() == meant


@pytest.mark.parametrize("is_cloned", [True, False])
def test_a_gated_repository_is_named_without_advice_to_log_in(hub, tmp_path, is_cloned):
    repo = hub.repos[name := f"tests/{uuid.uuid4().hex}"] = Repo(gated=True)
    repo.commit({"t.csv": TABLE})
    clone = file_object("repo", f"{hub.url}/datasets/{name}", b"", "git+https")
    parts = {"@type": "cr:FileSet", "@id": "parts", "containedIn": {"@id": "repo"}, "includes": "*.csv"}
    cloned = document([clone, parts | {"encodingFormat": "text/csv"}], [record_set("t", {"fileSet": {"@id": "parts"}})])
    direct = tables_at(t=f"{hub.url}/datasets/{name}/resolve/main/t.csv")
    write(tmp_path, {"croissant.json": json.dumps(cloned) if is_cloned else direct})
    with pytest.raises(CannotRun, match="gated.*hf download") as refusal:
        records(tmp_path)
    assert "auth login" not in str(refusal.value)


@pytest.mark.parametrize(
    "url, hub_id",
    [
        ("https://www.apache.org/licenses/LICENSE-2.0", "apache-2.0"),
        ("http://www.apache.org/licenses/LICENSE-2.0.txt", "apache-2.0"),
        ("https://www.gnu.org/licenses/gpl-3.0.en.html", "gpl-3.0"),
        ("https://www.apache.org/licenses/LICENSE-1.1", "other"),
    ],
)
def test_a_licence_is_known_by_its_stewards_address(tmp_path, url, hub_id):
    assert make(tmp_path, head=HEAD.replace("license: mit", f"license: {url}")).ok
    assert f"\nlicense: {hub_id}\n" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize(
    "base, here", [("", "train/t.csv"), ("", "copy/train/t.csv"), ("https://example.org/", "train/t.csv")]
)
def test_a_namesake_never_stands_in_for_an_absent_file(tmp_path, base, here):
    described = json.loads(tables_at(train=f"{base}train/t.csv", test=f"{base}test/t.csv"))
    for file in described["distribution"]:
        del file["sha256"]
    write(tmp_path, {"croissant.json": json.dumps(described), here: TABLE})
    assert list(load(tmp_path).records("train")) == ROWS
    with pytest.raises(CannotRun, match="`test` cannot be loaded"):
        list(load(tmp_path).records("test"))
