"""The store in a bucket: rclone, and SeaweedFS as the S3 server. Nothing leaves loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from contextlib import ExitStack
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "store"))

from storing import FILES, StoreTest, commit_of, outline

WEED = os.environ.get("TEST_WEED")
HOST = "127.0.0.1"
STARTING_S = 180
IDENTITIES = [
    {
        "name": "writer",
        "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}],
        "actions": ["Admin", "Read", "List", "Write"],
    },
    {"name": "anonymous", "actions": ["Read", "List"]},
]


def free_ports(names):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in names]
        return {name: each.getsockname()[1] for name, each in zip(names, sockets)}


def server_command(folder, ports):
    return [
        *(WEED, "server", f"-ip={HOST}", f"-ip.bind={HOST}", f"-dir={folder}", "-filer", "-s3"),
        *(f"-{name}={port}" for name, port in ports.items()),
        *(f"-{part}.localSocket={folder}/{part}.sock" for part in ("filer", "s3")),
        f"-s3.config={folder}/s3.json",
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
        "-master.electionTimeout=1s",
        "-master.volumeSizeLimitMB=16",
        "-volume.max=32",
        "-volume.minFreeSpace=1MiB",
    ]


@unittest.skipUnless(WEED and shutil.which("rclone"), "`make test-services` runs this")
class Bucket(StoreTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, folder)
        (folder / "s3.json").write_text(json.dumps({"identities": IDENTITIES}))
        parts = "master", "volume", "filer", "s3"
        ports = free_ports([f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")])
        for name in list(os.environ):
            if name.startswith(("AWS_", "RCLONE_")) or name.lower().endswith("_proxy"):
                del os.environ[name]
        cls.endpoint = f"http://{HOST}:{ports['s3.port']}"
        # With these, rclone has no reason to look for credentials anywhere.
        os.environ.update(
            RCLONE_CONFIG=os.devnull,
            RCLONE_S3_ENDPOINT=cls.endpoint,
            RCLONE_S3_PROVIDER="Other",
            RCLONE_S3_ENV_AUTH="false",
            RCLONE_S3_ACCESS_KEY_ID="dummy",
            RCLONE_S3_SECRET_ACCESS_KEY="dummy",
            AWS_EC2_METADATA_DISABLED="true",
        )
        with (folder / "log").open("w") as log:
            command = server_command(folder, ports)
            server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        cls.addClassCleanup(server.wait)
        cls.addClassCleanup(server.kill)
        deadline = time.monotonic() + STARTING_S
        while not cls.is_ready(ports["s3.port"]):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((folder / "log").read_text()[-3000:])
            time.sleep(0.5)

    @classmethod
    def is_ready(cls, port):
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)):
                return False
        return cls.rclone("rcat", ":s3:bucket/probe", content=b"x").returncode == 0

    @staticmethod
    def rclone(*arguments, content=b""):
        return subprocess.run(
            ["rclone", *arguments], input=content, capture_output=True, check=False
        )

    def setUp(self):
        super().setUp()
        self.prefix = f"bucket/{self._testMethodName}"
        self.store = f"s3://{self.prefix}"
        self.forget()

    def forget(self):
        os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=self.folder)

    def test_writers_at_once_and_killed_lose_nothing(self):
        self.check_writers(self.store, 5, {})

    def test_a_history_goes_up_once_and_comes_back(self):
        self.assertIn(
            "2 new runs", self.warpgauge("import", FILES / "asv", "--store", self.store).stdout
        )
        self.forget()
        self.assertIn(
            "already", self.warpgauge("import", FILES / "asv", "--store", self.store).stdout
        )
        self.forget()
        self.assertEqual(outline(self.shown("aaaa1111", "--store", self.store))["m.time_bare"], 5e8)
        (cached,) = Path(os.environ["XDG_CACHE_HOME"]).rglob("*.wgr")
        cached.write_bytes(cached.read_bytes()[:-1])
        self.assertEqual(outline(self.shown("aaaa1111", "--store", self.store))["m.time_bare"], 5e8)

    def test_a_torn_object_is_named_and_mended(self):
        self.warpgauge("import", FILES / "asv", "--store", self.store)
        (cached,) = Path(os.environ["XDG_CACHE_HOME"]).rglob("aaaa*.wgr")
        name = f":s3:{self.prefix}/results/commits/{cached.name}"
        self.rclone("rcat", name, content=cached.read_bytes()[:100]).check_returncode()
        self.forget()
        done = self.warpgauge("show", "aaaa1111", "--store", self.store, status=2)
        self.assertIn(f"{cached.name} in the store {self.store}: it is torn", done.stderr)
        self.warpgauge("import", FILES / "asv", "--store", self.store)
        self.forget()
        self.warpgauge("show", "aaaa1111", "--store", self.store)

    def test_a_fork_reads_without_keys_and_cannot_write(self):
        name = self.timings("t.json", {"a": 1})
        self.keep(self.store, commit_of(1), name)
        self.forget()
        fork = {"RCLONE_S3_ACCESS_KEY_ID": "", "RCLONE_S3_SECRET_ACCESS_KEY": ""}
        self.warpgauge("compare", commit_of(1), name, "--store", self.store, variables=fork)
        write = ("import", name, "--store", self.store, "--commit", commit_of(2))
        self.assertIn("AccessDenied", self.warpgauge(*write, variables=fork, status=2).stderr)

    def test_pages_have_their_types_and_attachments_come_back(self):
        types = {
            "index.html": "text/html",
            "d/a b.js": "javascript",
            "feed.xml": "xml",
            "s.css": "text/css",
        }
        (self.folder / "site/d").mkdir(parents=True)
        for text in "first", "again":
            for name in types:
                (self.folder / "site" / name).write_text(text)
            self.pages("put", self.store, "pulls/1", "site")
        for name, kind in types.items():
            address = f"{self.endpoint}/{self.prefix}/pages/pulls/1/{name}".replace(" ", "%20")
            with urllib.request.urlopen(address) as reply:
                self.assertIn(kind, reply.headers["Content-Type"])
                self.assertEqual(reply.read(), b"again")
        self.pages("get", self.store, "releases", "copy")
        self.pages("get", self.store, "pulls", "copy")
        self.assertEqual((self.folder / "copy/1/d/a b.js").read_text(), "again")
        identity = self.pages("attach", self.store, "site/s.css")
        self.forget()
        self.assertEqual(self.pages("detach", self.store, identity), "again")

    def test_the_site_is_published_to_the_bucket(self):
        self.warpgauge("import", FILES / "asv", "--store", self.store)
        self.forget()
        self.warpgauge("publish", "--store", self.store)
        self.warpgauge("publish", "--store", self.store, "-o", "site")
        kinds = {".html": "text/html", ".js": "javascript", ".xml": "xml"}
        paths = list((self.folder / "site").rglob("*.*"))
        self.assertEqual({path.suffix for path in paths}, set(kinds))
        for path in paths:
            name = path.relative_to(self.folder / "site")
            with urllib.request.urlopen(f"{self.endpoint}/{self.prefix}/pages/{name}") as page:
                self.assertIn(kinds[path.suffix], page.headers["Content-Type"])
                self.assertEqual(page.read(), path.read_bytes())
