"""A Hub on the loopback interface, with as much of the real one's API as huggingface_hub needs, and faults."""

import base64
import hashlib
import json
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

LFS_SUFFIXES = (".npz", ".parquet", ".gz")
PAGE_SIZE = 25
WINDOW_SECONDS = 300
LARGE_FILE_BYTES = 10**7


def is_lfs(path, size):
    return path.endswith(LFS_SUFFIXES) or size > LARGE_FILE_BYTES


def card_faults(content):
    front = yaml.safe_load(content.split("---\n")[1]) if content.startswith("---\n") else {}
    languages = front.get("language", [])
    for language in [languages] if isinstance(languages, str) else languages:
        if not re.fullmatch("[a-z]{2,3}|code|multilingual", str(language)):
            yield f"{language} is no ISO 639 code"
    if not re.fullmatch(r"LICENSE(\.md)?|https?://.+", front.get("license_link", "LICENSE")):
        yield "license_link is no URL"


def listed(path, content):
    entry = {"type": "file", "path": path, "size": len(content)}
    entry["oid"] = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    if is_lfs(path, len(content)):
        entry["lfs"] = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
        entry["oid"] = "0" * 40
    return entry


@dataclass
class Repo:
    commits: dict = field(default_factory=dict)
    head: str = ""
    tags: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)  # other than main
    commit_times: list = field(default_factory=list)
    changes: list = field(default_factory=list)  # the paths of each commit that came through the API
    generated_croissant: object = None  # what the Hub derives from the tables
    gated: bool = False
    private: bool = False
    ignored: tuple = ()

    def commit(self, files):
        self.head = hashlib.sha1(f"{id(self)} {len(self.commits)}".encode()).hexdigest()
        self.commits[self.head] = files
        return self.head

    @property
    def files(self):
        return self.commits[self.head]

    def resolve(self, revision):
        commit = self.head if revision == "main" else (self.branches | self.tags).get(revision, revision)
        return commit if commit in self.commits else None

    def write_git(self, folder):
        """The same history as a real git repository. Its tags are annotated, as the Hub's are reported to be."""

        def git(*words):
            identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]
            subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)

        folder.mkdir(parents=True)
        git("init", "--initial-branch", "main")
        for commit, files in self.commits.items():
            git("rm", "-rq", "--ignore-unmatch", ".")
            for path, content in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(b"" if path == ".gitattributes" else content)
            git("add", "--all")
            git("commit", "--allow-empty", "--message", commit)
            for tag in (name for name, target in self.tags.items() if target == commit):
                git("tag", "--annotate", "--message", tag, tag)
            for branch in (name for name, target in self.branches.items() if target == commit):
                git("branch", branch)


@dataclass
class Fault:
    request: str  # a regex on "METHOD path"
    action: object  # a status, "stall", or a function to call first
    times: int = 1
    after: int = 0
    lands: bool = False  # the request takes effect all the same
    body: object = None  # JSON, or the text of a web page


class Hub(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.blobs, self.faults, self.requests = {}, [], []
        self.signed = []  # the requests that came with a token
        self.now = 0  # seconds; only a test moves this clock
        self.commits_an_hour = 128
        self.requests_a_window = 1000
        self.request_times = []
        self.most_files_a_commit = 25_000  # a larger commit times out
        self.page_size = PAGE_SIZE
        self.objections = {}  # to every card, as "errors" or "warnings"

    def wait(self, seconds):
        self.now += seconds

    def rate_limit(self):
        """The requests that are left in this fixed window, and the headers that say so."""
        start = self.now - self.now % WINDOW_SECONDS
        left = max(self.requests_a_window - sum(time >= start for time in self.request_times), 0)
        return left, {
            "RateLimit": f'"api";r={left};t={int(start + WINDOW_SECONDS - self.now)}',
            "RateLimit-Policy": f'"fixed window";"api";q={self.requests_a_window};w={WINDOW_SECONDS}',
        }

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
        if "Authorization" in self.headers:
            hub.signed.append(request)
        if " /api/" in request or request.endswith("/objects/batch"):
            left, headers = hub.rate_limit()
            if not left:
                return self.reply(429, {"error": "Too many requests"}, headers)
            hub.request_times.append(hub.now)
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
                body = fault.body or {"error": self.headers.get("Authorization")}
                return self.reply(fault.action, body, {"Retry-After": "0"})
            fault.action()
        return self.reply(*self.route(request))

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = handle_any

    def reply(self, status, body, headers=()):
        if isinstance(body, bytes):
            kind, content = "application/octet-stream", body
        elif isinstance(body, str):
            kind, content = "text/html", body.encode()
        else:
            kind, content = "application/json", json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), "Content-Type": kind, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    @property
    def is_stranger(self):
        return "Authorization" not in self.headers

    def route(self, request):
        hub = self.server
        if request == "POST /api/validate-yaml":
            errors = [*card_faults(json.loads(self.body)["content"]), *hub.objections.get("errors", ())]
            said = {"errors": errors, "warnings": hub.objections.get("warnings", ())}
            return 400 if errors else 200, {key: [{"message": text} for text in texts] for key, texts in said.items()}
        if request == "POST /api/repos/create":
            asked = json.loads(self.body)
            name = f"{asked['organization']}/{asked['name']}"
            if name not in hub.repos:
                hub.repos[name] = Repo(private=asked.get("visibility") == "private")
                hub.repos[name].commit({".gitattributes": b"*.npz filter=lfs\n"})
            return 200, {"url": f"{hub.url}/datasets/{name}"}
        if request.startswith("PUT /lfs/"):
            hub.blobs[hashlib.sha256(self.body).hexdigest()] = self.body
            return 200, {}
        found = re.fullmatch(
            r"\w+ (?:/api)?/datasets/([^/]+/[^/]+?)(?:\.git)?(?:/([\w-]+)(?:/([^/]+))?(?:/(.*))?)?", request
        )
        if not found or found[1] not in hub.repos or (hub.repos[found[1]].private and self.is_stranger):
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        self.name, self.repo, verb = found[1], hub.repos[found[1]], found[2] or "revision"
        if self.repo.gated and verb == "resolve":
            return 403, {}, {"X-Error-Code": "GatedRepo"}
        if self.command == "DELETE":
            del {"tag": self.repo.tags, "branch": self.repo.branches}[verb][unquote(found[3])]
            return 200, {}
        if verb == "lfs-files":
            return self.lfs_files()
        if verb == "super-squash":
            return self.squash()
        if verb == "branch":
            return self.make_branch(unquote(found[3]))
        commit = self.repo.resolve(unquote(found[3] or "main") if verb != "info" else "main")
        if commit is None:
            return 404, {}, {"X-Error-Code": "RevisionNotFound"}
        return getattr(self, f"on_{verb}")(commit, unquote(found[4] or ""))

    def on_revision(self, commit, path):
        return 200, {"id": self.name, "sha": commit, "private": self.repo.private, "gated": self.repo.gated and "auto"}

    def on_settings(self, commit, path):
        self.repo.private = json.loads(self.body)["visibility"] == "private"
        return 200, {}

    def on_croissant(self, commit, path):
        return (200, self.repo.generated_croissant) if self.repo.generated_croissant else (404, {})

    def on_refs(self, commit, path):
        # An annotated tag is an object of its own, and git lists that object's id.
        tags = [{"name": t, "ref": f"refs/tags/{t}", "targetCommit": c[::-1]} for t, c in self.repo.tags.items()]
        heads = {"main": self.repo.head, **self.repo.branches}
        branches = [{"name": b, "ref": f"refs/heads/{b}", "targetCommit": c} for b, c in heads.items()]
        return 200, {"branches": branches, "converts": [], "tags": tags}

    def make_branch(self, name):
        if self.repo.resolve(name):
            return 409, {"error": "Reference already exists"}
        self.repo.branches[name] = self.repo.resolve(json.loads(self.body).get("startingPoint", "main"))
        return 200, {}

    def lfs_files(self):
        blobs = self.server.blobs
        if self.command == "POST":
            for digest in json.loads(self.body)["deletions"]["sha"]:
                del blobs[digest]
        entry = {"filename": "", "oid": "0" * 40, "pushedAt": "2026-05-06T00:00:00.000Z"}
        return 200, [entry | {"fileOid": digest, "size": len(content)} for digest, content in blobs.items()]

    def squash(self):
        """A tag or a branch keeps the whole history alive."""
        repo, files = self.repo, self.repo.files
        head = repo.commit(files)
        if not repo.tags and not repo.branches:
            repo.commits = {head: files}
        return 200, {}

    def on_tag(self, commit, path):
        tag = json.loads(self.body)["tag"]
        return (409, {}) if tag in self.repo.tags else (200, {"commit": self.repo.tags.setdefault(tag, commit)})

    def on_tree(self, commit, path):
        start = int(parse_qs(urlsplit(self.path).query).get("cursor", [0])[0])
        files = sorted(self.repo.commits[commit].items())
        end = start + self.server.page_size
        link = f'<{self.server.url}{urlsplit(self.path).path}?cursor={end}>; rel="next"'
        return 200, [listed(*file) for file in files[start:end]], {"Link": link} if end < len(files) else {}

    def on_resolve(self, commit, path):
        content = self.repo.commits[commit].get(path)
        if content is None:
            return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
        entry = listed(path, content)
        return 200, content, {"X-Repo-Commit": commit, "ETag": f'"{entry.get("lfs", entry)["oid"]}"'}

    def on_preupload(self, commit, path):
        modes = {
            f["path"]: "lfs" if is_lfs(f["path"], f["size"]) else "regular" for f in json.loads(self.body)["files"]
        }
        return 200, {
            "files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": p in self.repo.ignored} for p in modes]
        }

    def on_info(self, commit, path):
        objects = json.loads(self.body)["objects"]
        for wanted in objects:
            if wanted["oid"] not in self.server.blobs:
                wanted["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{wanted['oid']}"}}
        return 200, {"objects": objects}

    def on_commit(self, commit, path):
        header, *operations = map(json.loads, self.body.splitlines())
        hub = self.server
        recent = [time for time in self.repo.commit_times if time > hub.now - 3600]
        if len(recent) >= hub.commits_an_hour:
            minutes = -(-(recent[0] + 3600 - hub.now) // 60)
            error = f"Too many commits ({hub.commits_an_hour} per hour). Retry in about {minutes:.0f} minutes."
            return 429, {"error": error}, hub.rate_limit()[1]
        if len(operations) > hub.most_files_a_commit:
            return 504, "<html><body>Gateway Time-out</body></html>"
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
        self.repo.commit_times.append(hub.now)
        made = self.repo.commit(files)
        return 200, {"commitUrl": f"{self.server.url}/datasets/{self.name}/commit/{made}", "commitOid": made}
