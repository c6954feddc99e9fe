"""A Hub on the loopback interface, with as much of the real one's API as huggingface_hub needs, and faults."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

LFS_SUFFIXES = (".npz", ".parquet", ".gz")
PAGE_SIZE = 25


def listed(path, content):
    entry = {"type": "file", "path": path, "size": len(content)}
    entry["oid"] = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    if path.endswith(LFS_SUFFIXES):
        entry["lfs"] = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
        entry["oid"] = "0" * 40
    return entry


@dataclass
class Repo:
    commits: dict = field(default_factory=dict)
    head: str = ""
    tags: dict = field(default_factory=dict)
    changes: list = field(default_factory=list)  # the paths of each commit that came through the API
    gated: bool = False
    ignored: tuple = ()

    def commit(self, files):
        self.head = hashlib.sha1(f"{id(self)} {len(self.commits)}".encode()).hexdigest()
        self.commits[self.head] = files
        return self.head

    @property
    def files(self):
        return self.commits[self.head]

    def resolve(self, revision):
        commit = self.head if revision == "main" else self.tags.get(revision, revision)
        return commit if commit in self.commits else None


@dataclass
class Fault:
    request: str  # a regex on "METHOD path"
    action: object  # a status, "stall", or a function to call first
    times: int = 1
    after: int = 0
    lands: bool = False  # the request takes effect all the same


class Hub(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.faults, self.requests = {}, {}, [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""

    def downloads(self):
        return {unquote(r.split("/", 6)[6]) for r in self.requests if r.startswith("GET /datasets/")}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def handle_any(self):
        hub = self.server
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = f"{self.command} {urlsplit(self.path).path}"
        hub.requests.append(request)
        fault = next((f for f in hub.faults if f.times and re.search(f.request, request)), None)
        if fault and fault.after:
            fault.after -= 1
        elif fault:
            fault.times -= 1
            if fault.lands:
                self.route(request)
            if fault.action == "stall":
                return threading.Event().wait(3)
            if not callable(fault.action):
                # Echoes the token, as a careless proxy might.
                return self.reply(fault.action, {"error": self.headers.get("Authorization")}, {"Retry-After": "0"})
            fault.action()
        return self.reply(*self.route(request))

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    def reply(self, status, body, headers=()):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        for name, value in {"Content-Length": len(content), "Content-Type": kind, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def route(self, request):
        hub = self.server
        if request == "POST /api/validate-yaml":
            return 200, {}
        if request == "POST /api/repos/create":
            asked = json.loads(self.body)
            name = f"{asked['organization']}/{asked['name']}"
            if name not in hub.repos:
                hub.repos[name] = Repo()
                hub.repos[name].commit({".gitattributes": b"*.npz filter=lfs\n"})
            return 200, {"url": f"{hub.url}/datasets/{name}"}
        if request.startswith("PUT /lfs/"):
            hub.blobs[hashlib.sha256(self.body).hexdigest()] = self.body
            return 200, {}
        found = re.fullmatch(
            r"\w+ (?:/api)?/datasets/([^/]+/[^/]+?)(?:\.git)?(?:/([\w-]+)(?:/([^/]+))?(?:/(.*))?)?", request
        )
        if not found or found[1] not in hub.repos:
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        self.name, self.repo, verb = found[1], hub.repos[found[1]], found[2] or "revision"
        if self.repo.gated and verb == "resolve":
            return 403, {}, {"X-Error-Code": "GatedRepo"}
        commit = self.repo.resolve(unquote(found[3] or "main") if verb != "info" else "main")
        if commit is None:
            return 404, {}, {"X-Error-Code": "RevisionNotFound"}
        return getattr(self, f"on_{verb}")(commit, unquote(found[4] or ""))

    def on_revision(self, commit, path):
        return 200, {"id": self.name, "sha": commit}

    def on_refs(self, commit, path):
        tags = [{"name": t, "ref": f"refs/tags/{t}", "targetCommit": c} for t, c in self.repo.tags.items()]
        return 200, {"branches": [], "converts": [], "tags": tags}

    def on_tag(self, commit, path):
        tag = json.loads(self.body)["tag"]
        return (409, {}) if tag in self.repo.tags else (200, {"commit": self.repo.tags.setdefault(tag, commit)})

    def on_tree(self, commit, path):
        start = int(parse_qs(urlsplit(self.path).query).get("cursor", [0])[0])
        files = sorted(self.repo.commits[commit].items())
        link = f'<{self.server.url}{urlsplit(self.path).path}?cursor={start + PAGE_SIZE}>; rel="next"'
        page = [listed(*file) for file in files[start : start + PAGE_SIZE]]
        return 200, page, {"Link": link} if start + PAGE_SIZE < len(files) else {}

    def on_resolve(self, commit, path):
        content = self.repo.commits[commit].get(path)
        if content is None:
            return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
        entry = listed(path, content)
        return 200, content, {"X-Repo-Commit": commit, "ETag": f'"{entry.get("lfs", entry)["oid"]}"'}

    def on_preupload(self, commit, path):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(LFS_SUFFIXES) else "regular" for path in paths}
        return 200, {
            "files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": p in self.repo.ignored} for p in paths]
        }

    def on_info(self, commit, path):
        objects = json.loads(self.body)["objects"]
        for wanted in objects:
            if wanted["oid"] not in self.server.blobs:
                wanted["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{wanted['oid']}"}}
        return 200, {"objects": objects}

    def on_commit(self, commit, path):
        header, *operations = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit") != self.repo.head:
            return 412, {"error": "A commit has happened since."}
        files = dict(self.repo.files)
        for operation in operations:
            value = operation["value"]
            if operation["key"] == "deletedFile":
                del files[value["path"]]
            else:
                files[value["path"]] = (
                    self.server.blobs[value["oid"]] if "oid" in value else base64.b64decode(value["content"])
                )
        self.repo.changes.append([operation["value"]["path"] for operation in operations])
        made = self.repo.commit(files)
        return 200, {"commitUrl": f"{self.server.url}/datasets/{self.name}/commit/{made}", "commitOid": made}
