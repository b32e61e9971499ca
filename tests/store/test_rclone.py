"""What rclone is asked to do, with a stand-in for it that reaches nothing."""

import os

from storing import StoreTest, commit_of

STAND_IN = """#!/bin/sh
echo "$*" >>calls
/usr/bin/env >variables
echo "NOTICE: Failed to copy: $COMPLAINT" >&2
exit "${STATUS:-0}"
"""


class Rclone(StoreTest):
    def setUp(self):
        super().setUp()
        (self.folder / "rclone").write_text(STAND_IN)
        (self.folder / "rclone").chmod(0o755)
        self.name = self.timings("t.json", {"a": 1})

    def store(self, location, status=0, **variables):
        (self.folder / "calls").unlink(missing_ok=True)
        variables = {"PATH": str(self.folder), "XDG_CACHE_HOME": f"{self.folder}/c", **variables}
        arguments = ("import", self.name, "--commit", commit_of(1), "--store", location)
        return self.warpgauge(*arguments, variables=variables, status=status).stderr

    def settings(self):
        return (self.folder / "variables").read_text().splitlines()

    def test_locations(self):
        for location, remote in (
            ("gs://b/p/", ":gcs:b/p"),
            ("s3://b", ":s3:b"),
            ("az://c/p", ":azureblob:c/p"),
            ("mine:b/p", "mine:b/p"),
        ):
            self.store(location)
            listing, upload = (self.folder / "calls").read_text().splitlines()
            self.assertTrue(listing.endswith(f" -- {remote}/results"), listing)
            self.assertTrue(upload.startswith("copy ") and upload.endswith(f" {remote}"), upload)

    def test_the_clouds_variables_are_defaults_and_rclones_own_win(self):
        if any(name.startswith(("RCLONE_", "AWS_")) for name in os.environ):
            self.skipTest("the environment has settings of its own")
        self.store("s3://b", AWS_ENDPOINT_URL="http://127.0.0.1:1", RCLONE_TRANSFERS="2")
        for line in "S3_ENDPOINT=http://127.0.0.1:1", "S3_PROVIDER=Other", "TRANSFERS=2":
            self.assertIn(f"RCLONE_{line}", self.settings())
        self.assertIn("RCLONE_S3_ENV_AUTH=true", self.settings())
        self.store("s3://b", RCLONE_S3_ACCESS_KEY_ID="dummy")
        self.assertNotIn("RCLONE_S3_ENV_AUTH=true", self.settings())

    def test_failures_are_explained_without_secrets(self):
        message = self.store("gs://b", 2, STATUS="1", COMPLAINT="403 Forbidden")
        self.assertRegex(message, r"gs://b: Failed to copy: 403 Forbidden; check .*\n\Z")
        location = ":s3,secret_access_key=hush:b"
        self.assertNotIn("hush", self.store(location, 2, STATUS="1", COMPLAINT=location))
        self.assertIn("needs rclone", self.store("gs://b", 2, PATH="/nowhere"))
