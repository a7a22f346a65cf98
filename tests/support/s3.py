"""SeaweedFS on loopback, as a real S3 server that checks signatures."""

import contextlib
import json
import socket
import subprocess
import time

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from .programs import find_program

ACCESS_KEY, SECRET_KEY = "test-key", "test-secret"


class S3Server:
    """Has two buckets: `private`, and `public`, which allows anonymous reads."""

    def __init__(self, directory):
        self.directory, self.process = directory, None
        with contextlib.ExitStack() as stack:
            sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(8)]
            self.ports = [listener.getsockname()[1] for listener in sockets]
        self.url = f"http://127.0.0.1:{self.ports[-2]}"
        #: The environment variables that point the service at this server.
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": "us-east-1",
        }
        options = Config(retries={"max_attempts": 0}, request_checksum_calculation="when_required")
        credentials = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
        self.client = boto3.client("s3", "us-east-1", endpoint_url=self.url, config=options, **credentials)

    def start(self):
        admin = {
            "name": "test",
            "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
            "actions": ["Admin"],
        }
        anonymous = {"name": "anonymous", "actions": ["Read:public", "List:public"]}
        (self.directory / "s3.json").write_text(json.dumps({"identities": [admin, anonymous]}))
        port_flags = [
            f"{component}.port{suffix}" for component in ("master", "volume", "filer", "s3") for suffix in ("", ".grpc")
        ]
        flags = [f"-{name}={port}" for name, port in zip(port_flags, self.ports, strict=True)]
        flags += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.config=s3.json", "-dir=."]
        flags += ["-master.volumeSizeLimitMB=64", "-volume.max=32", "-master.telemetry=false", "-s3.port.iceberg=0"]
        with (self.directory / "log").open("a") as log_file:
            self.process = subprocess.Popen(
                [find_program("weed"), "server", *flags], cwd=self.directory, stdout=log_file, stderr=log_file
            )
        deadline = time.monotonic() + 180
        while not self._is_ready():
            assert self.process.poll() is None and time.monotonic() < deadline, (self.directory / "log").read_text()
            time.sleep(0.2)

    def _is_ready(self):
        with contextlib.suppress(BotoCoreError, ClientError):
            for bucket in {"private", "public"} - {entry["Name"] for entry in self.client.list_buckets()["Buckets"]}:
                self.client.create_bucket(Bucket=bucket)
            self.client.put_object(Bucket="private", Key="ready", Body=b"x" * 4096)
            return True
        return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def upload_file(self, path, key, bucket="private"):
        self.client.put_object(Bucket=bucket, Key=key, Body=path.read_bytes())
        return f"s3://{bucket}/{key}"
