"""MinIO on loopback, behind a proxy that counts what is fetched and can break connections."""

import http.client
import json
import os
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import unquote

KEY_ID, SECRET = "loopbackKeyThatMustNeverShow", "loopbackSecretThatMustNeverShow"
_NOBODY = "http://127.0.0.1:9"


def confine(scratch):
    """No client, here or in a child process, may find the user's credentials, a real endpoint or a metadata service.

    botocore honours AWS_EC2_METADATA_DISABLED. obstore asks for no credentials where there is an emulator.
    """
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "GCE_"))]:
        del os.environ[name]
    os.environ |= {
        "AWS_ENDPOINT_URL": _NOBODY,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": _NOBODY,
        "AWS_CONFIG_FILE": f"{scratch}/no-aws-config",
        "AWS_SHARED_CREDENTIALS_FILE": f"{scratch}/no-aws-credentials",
        "BOTO_CONFIG": f"{scratch}/no-boto-config",
        "STORAGE_EMULATOR_HOST": _NOBODY,
        "GCE_METADATA_HOST": "127.0.0.1:9",
        "GCE_METADATA_IP": "127.0.0.1:9",
    }


class Minio:
    def __init__(self, port):
        from botocore.session import Session

        self.port, self._buckets = port, count()
        self.client = Session().create_client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{port}",
            aws_access_key_id=KEY_ID,
            aws_secret_access_key=SECRET,
        )
        self.proxy = ThreadingHTTPServer(("127.0.0.1", 0), _Proxy)
        self.proxy.minio, self.url = self, f"http://127.0.0.1:{self.proxy.server_port}"
        self.reset()

    def reset(self):
        self.fetched = Counter()  # bytes, by key
        self.requests = []
        self.breaks = lambda path: False  # whether to cut this reply off halfway

    @property
    def environment(self):
        keys = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
        return {"AWS_ENDPOINT_URL": self.url, "STORAGE_EMULATOR_HOST": self.url, **keys}

    def upload(self, folder, prefix="gait"):
        """Into a new bucket. Returns the address."""
        bucket = f"lab{next(self._buckets)}"
        self.client.create_bucket(Bucket=bucket)
        for path in (path for path in folder.rglob("*") if path.is_file()):
            self.put(f"s3://{bucket}/{prefix}", path.relative_to(folder).as_posix(), path.read_bytes())
        return f"s3://{bucket}/{prefix}"

    def put(self, address, path, content):
        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        self.client.put_object(Bucket=bucket, Key=f"{prefix}/{path}".lstrip("/"), Body=content)

    def make_public(self, address, but="no such key"):
        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        rules = [
            ("Allow", "s3:ListBucket", bucket),
            ("Allow", "s3:GetObject", f"{bucket}/*"),
            ("Deny", "s3:GetObject", f"{bucket}/{prefix}/{but}"),
        ]
        statements = [
            {"Effect": effect, "Principal": "*", "Action": action, "Resource": f"arn:aws:s3:::{resource}"}
            for effect, action, resource in rules
        ]
        policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
        self.client.put_bucket_policy(Bucket=bucket, Policy=policy)


class _Proxy(BaseHTTPRequestHandler):
    def do_GET(self):
        minio, path = self.server.minio, unquote(self.path)
        minio.requests.append(path)
        upstream = http.client.HTTPConnection("127.0.0.1", minio.port)
        upstream.request(self.command, self.path, headers=dict(self.headers))
        reply = upstream.getresponse()
        body = reply.read()
        upstream.close()
        if reply.status == 206:
            minio.fetched[path.split("/", 3)[-1]] += len(body)
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2] if minio.breaks(path) else body)

    do_HEAD = do_GET


@contextmanager
def running_minio(folder):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET}
    command = ["minio", "server", "--quiet", "--address", f"127.0.0.1:{port}", "--certs-dir", folder / "certs"]
    server = subprocess.Popen([*command, folder / "data"], env=os.environ | settings, stdout=subprocess.DEVNULL)
    try:
        _wait_until_ready(server, port)
        minio = Minio(port)
        minio.proxy.socket.listen(128)
        threading.Thread(target=minio.proxy.serve_forever, daemon=True).start()
        yield minio
        minio.proxy.shutdown()
    finally:
        server.kill()
        server.wait()


def _wait_until_ready(server, port):
    for _ in range(600):
        assert server.poll() is None, "MinIO did not start"
        with suppress(OSError):
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("GET", "/minio/health/cluster")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.1)
    raise TimeoutError("MinIO did not get ready")
