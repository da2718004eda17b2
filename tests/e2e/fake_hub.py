"""A Hub on loopback that serves the tiny checkpoints, and fails as it is told to."""

import contextlib
import gzip
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

from harness import TINY

COMMIT = "c0ffee" + "0" * 34
WEIGHTS = "model.safetensors"
ROUTE = re.compile(r"(?:/api/models)?/([^/]+/[^/]+)/([a-z-]+)/?([^/]*)/?(.*)")


def is_weights(path):
    return path.endswith((".safetensors", ".gguf", ".bin"))


def is_download(headers):
    """Whether a request is for all the rest of a file, and not for its header."""
    return (headers["Range"] or "-").endswith("-")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@dataclass
class Repo:
    files: dict
    token: str = ""  # If set, the repo is gated: anyone may list it, and only this may read it.
    private: bool = False  # Without the token it does not even exist.
    commit: str = COMMIT
    revisions: dict = field(default_factory=dict)  # Other branches and tags, as Repos.
    claimed_size: int = 0  # Of the weights, in the listing.
    faults: list = field(default_factory=list)  # One for each coming download of the weights.
    storage: str | None = None  # Where a request for weights is redirected to.
    barrier: threading.Barrier | None = None  # Each download of weights waits at it.
    copied_slowly: bool = False  # A duplicate lists its weights before it can serve them.
    # The faults of a mirror.
    stale_commit: str = ""  # What the API says that main is.
    absent_routes: tuple = ()  # Those of the API that it lacks, such as "tree",
    absent_status: int = 404  # and how it says so.
    opaque_tags: bool = False  # Its ETags are no hashes.
    unserved: tuple = ()  # Files that are listed, and answer 404.

    def at(self, revision):
        named = {"main": self} | self.revisions
        return (named | {repo.commit: repo for repo in named.values()}).get(revision)

    def entry(self, name):
        content = self.files[name]
        blob = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
        entry = {"type": "file", "path": name, "size": len(content), "oid": blob}
        if is_weights(name):
            entry["size"] = self.claimed_size or len(content)
            entry |= {"oid": "0" * 40, "lfs": {"oid": hashlib.sha256(content).hexdigest()}}
        return entry


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body)

    def answer_json(self, value, headers=None):
        self.answer(200, json.dumps(value).encode(), headers)

    def bears(self, token):
        return self.headers["Authorization"] == f"Bearer {token}"

    def do_GET(self):
        hub = self.server
        (hub.probes if self.command == "HEAD" else hub.requests).append((self.path, self.headers))
        url = urlsplit(self.path)
        if url.path == "/api/whoami-v2":
            self.send_user()
            return
        name, kind, revision, file = map(unquote, ROUTE.fullmatch(url.path).groups())
        repo = hub.repos.get(name)
        if hub.refusals:
            self.answer(hub.refusals.pop(0), b"<html>", hub.refusal_headers)
        elif any(self.bears(token) for token in hub.revoked):
            self.answer(401, headers={"X-Error-Message": "Invalid credentials"})
        elif kind == "stored":  # A signed address, which needs no token.
            self.send_file(repo, revision, file)
        elif repo is None or (repo.private and not self.bears(repo.token)):
            self.answer(401, headers={"X-Error-Code": "RepoNotFound"})
        elif repo.at(revision or "main") is None:
            self.answer(404, headers={"X-Error-Code": "RevisionNotFound"})
        elif kind in repo.absent_routes:
            self.answer(repo.absent_status)
        elif kind == "revision":
            gated = "manual" if repo.token and not repo.private else False
            sha = repo.stale_commit or repo.at(revision).commit
            self.answer_json({"sha": sha, "private": repo.private, "gated": gated})
        elif kind == "tree":
            self.send_tree(repo.at(revision), parse_qs(url.query))
        elif repo.token and not self.bears(repo.token):
            status = 403 if self.headers["Authorization"] else 401
            self.answer(status, headers={"X-Error-Code": "GatedRepo"})
        elif kind == "auth-check":
            self.answer(200)
        elif self.command == "HEAD":
            self.send_metadata(repo.at(revision), file)
        elif file in repo.unserved:
            self.answer(404, headers={"X-Error-Code": "EntryNotFound"})
        elif repo.storage is not None and is_weights(file):
            location = f"{repo.storage}/{name}/stored/{revision}/{quote(file)}"
            self.answer(302, b"Found", {"Location": location})
        else:
            self.send_file(repo, revision, file)

    do_HEAD = do_GET

    def do_POST(self):
        hub = self.server
        hub.requests.append((self.path, self.headers))
        name, kind, _, _ = ROUTE.fullmatch(self.path).groups()
        assert kind == "duplicate"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        target = body["repository"]
        token = hub.writers.get(target.split("/")[0])
        if not self.bears(token):
            self.answer(403)
        elif target in hub.repos:
            self.answer(409)
        else:
            private = body.get("visibility") == "private"
            reader = token if private else ""
            hub.repos[target] = replace(hub.repos[name], token=reader, private=private)
            pending = hub.repos[name].copied_slowly
            if pending:
                hub.repos[target].unserved = (WEIGHTS,)
            self.answer_json({"url": f"{hub.url}/{target}", "filesCopyPending": pending})

    def send_user(self):
        names = [name for token, name in self.server.users.items() if self.bears(token)]
        if self.server.bare:
            self.answer(404)
        elif names:
            self.answer_json({"type": "user", "name": names[0]})
        else:
            self.answer(401)

    def send_tree(self, repo, query):
        names = [name for name in sorted(repo.files) if "recursive" in query or "/" not in name]
        entries = [repo.entry(name) for name in names]
        if "cursor" in query:
            self.answer_json(entries[2:])
        else:
            link = f"{self.server.url}{self.path}{'&' if query else '?'}cursor=2"
            self.answer_json(entries[:2], {"Link": f'<{link}>; rel="next"'})

    def send_metadata(self, repo, file):
        commit = {"X-Repo-Commit": repo.commit}
        if file not in repo.files or file in repo.unserved:
            self.answer(404, headers=commit | {"X-Error-Code": "EntryNotFound"})
            return
        entry = repo.entry(file)
        if repo.opaque_tags:
            self.answer(200, repo.files[file], commit | {"ETag": '"1-a"'})
        elif "lfs" in entry:
            linked = {"X-Linked-Etag": f'"{entry["lfs"]["oid"]}"', "X-Linked-Size": entry["size"]}
            self.answer(302, b"Found", commit | linked | {"Location": self.server.url + self.path})
        else:
            self.answer(200, repo.files[file], commit | {"ETag": f'W/"{entry["oid"]}"'})

    def send_file(self, repo, revision, file):
        hub = self.server
        download = is_weights(file) and is_download(self.headers)
        fault = repo.faults.pop(0) if download and repo.faults else None
        if download and repo.barrier:
            repo.barrier.wait()
        body = repo.at(revision).files[file]
        if "identity" not in self.headers.get("Accept-Encoding", "gzip"):
            self.answer(200, gzip.compress(body), {"Content-Encoding": "gzip"})
            return
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        ranged = asked and fault != "ignore range" and not hub.bare
        if ranged and int(asked[1]) >= len(body):
            self.answer(416)
            return
        if ranged:
            body = body[int(asked[1]) : int(asked[2]) + 1 if asked[2] else None]
        sent = body[: len(body) // 2] if fault in ("cut", "hang") else body
        if fault == "flip":
            sent = body[:-1] + bytes([body[-1] ^ 1])
        headers = {"Content-Length": None if hub.bare else len(body), "ETag": '"of the CDN"'}
        self.answer(206 if ranged else 200, sent, headers)
        if fault == "hang":
            hub.closing.wait()


class FakeHub(ThreadingHTTPServer):
    def __init__(self, home, address=("127.0.0.1", 0)):
        super().__init__(address, Handler)
        self.url = f"http://{address[0]}:{self.server_port}"
        self.cache = home / "hub"
        self.env = {
            "HF_ENDPOINT": self.url,
            "HF_HOME": home,
            "HF_HUB_CACHE": self.cache,
            "HF_TOKEN": "",
            "HF_HUB_OFFLINE": "",
        }
        self.repos = {}
        for folder in TINY.iterdir():
            self.add(f"tiny/{folder.name}", folder.name)
        self.requests = []
        self.probes = []  # HEAD requests, which are kept apart.
        self.refusals = []  # Statuses for the coming requests, whatever they are.
        self.refusal_headers = {"Retry-After": 1}
        self.bare = False  # Like a poor mirror, it gives no lengths and ignores ranges.
        self.writers = {}  # The token that may create repos in each organisation.
        self.revoked = []  # Tokens.
        self.users = {}  # By their tokens.
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, name, like="llama", **options):
        self.repos[name] = Repo(files_in(TINY / like), **options)
        return self.repos[name]

    def ranges(self, repo):
        """The Range header of each download of a repo's weights."""
        path = f"/{repo}/resolve/{COMMIT}/{WEIGHTS}"
        return [h["Range"] for asked, h in self.requests if asked == path and is_download(h)]

    def downloads(self):
        """The name of each file of weights that was asked for, beyond its header."""
        paths = [path for path, h in self.requests if is_weights(path) and is_download(h)]
        return sorted(path.split("/", 5)[-1] for path in paths)

    def partial_files(self):
        return list(self.cache.rglob("*.incomplete"))

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def adapter_files(name="patterns", **changes):
    """One of the fixtures' adapters, with a/base as its base."""
    files = files_in(TINY.parent / "adapters" / name)
    config = json.loads(files["adapter_config.json"]) | {"base_model_name_or_path": "a/base"}
    return files | {"adapter_config.json": json.dumps(config | changes).encode()}
