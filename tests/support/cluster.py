"""A real Kubernetes API server with etcd, on loopback. It has no node, so it validates and stores objects only."""

import contextlib
import secrets
import socket
import subprocess
import time

import yaml

from .programs import TOOL_PATH


class Cluster:
    def __init__(self, directory):
        self.directory = directory
        # The environment is not inherited, so that no command can reach one of the developer's clusters.
        self.env = {"PATH": TOOL_PATH, "HOME": str(directory), "KUBECONFIG": str(directory / "kubeconfig")}

    def try_kubectl(self, *arguments, text=None, cwd=None):
        command = ["kubectl", "--warnings-as-errors", *map(str, arguments)]
        return subprocess.run(command, input=text, env=self.env, cwd=cwd, capture_output=True, text=True, timeout=300)

    def run_kubectl(self, *arguments, **options):
        result = self.try_kubectl(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def get_resource(self, kind, name):
        return yaml.safe_load(self.run_kubectl("get", kind, name, "--output=json"))

    @contextlib.contextmanager
    def start_process(self, *command):
        with (self.directory / "log").open("a") as log_file:
            process = subprocess.Popen(command, env=self.env, cwd=self.directory, stdout=log_file, stderr=log_file)
        try:
            yield process
        finally:
            process.kill()
            process.wait()


@contextlib.contextmanager
def start_cluster(directory):
    """Starts a cluster whose namespace applies the `restricted` Pod Security Standard."""
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        api_port, etcd_port, peer_port = [listener.getsockname()[1] for listener in listeners]
    etcd_url, peer_url, token = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{peer_port}", secrets.token_hex()
    (directory / "tokens.csv").write_text(f"{token},test,test,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", directory / "key.pem", "2048"], check=True, capture_output=True)
    server = {"server": f"https://127.0.0.1:{api_port}", "certificate-authority": "apiserver.crt"}
    config = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "census"}}],
        "current-context": "test",
    }
    (directory / "kubeconfig").write_text(yaml.safe_dump(config))

    etcd_command = [
        "etcd",
        f"--listen-client-urls={etcd_url}",
        f"--advertise-client-urls={etcd_url}",
        f"--listen-peer-urls={peer_url}",
    ]
    etcd_command += [f"--initial-advertise-peer-urls={peer_url}", f"--initial-cluster=default={peer_url}"]
    apiserver_command = [
        "kube-apiserver",
        f"--etcd-servers={etcd_url}",
        f"--secure-port={api_port}",
        "--bind-address=127.0.0.1",
    ]
    apiserver_command += ["--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--cert-dir=."]
    apiserver_command += ["--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer=test"]
    apiserver_command += ["--service-account-key-file=key.pem", "--service-account-signing-key-file=key.pem"]
    apiserver_command += ["--service-cluster-ip-range=10.0.0.0/24"]
    cluster = Cluster(directory)
    with (
        cluster.start_process(*etcd_command) as etcd_process,
        cluster.start_process(*apiserver_command) as apiserver_process,
    ):
        deadline = time.monotonic() + 300
        while cluster.try_kubectl("get", "--raw=/readyz").returncode != 0:
            assert etcd_process.poll() is apiserver_process.poll() is None and time.monotonic() < deadline, (
                directory / "log"
            ).read_text()
            time.sleep(1)
        cluster.run_kubectl("create", "namespace", "census")
        # `enforce` rejects only pods. `warn` also covers workloads, and try_kubectl treats warnings as errors.
        cluster.run_kubectl("label", "namespace", "census", "pod-security.kubernetes.io/warn=restricted")
        yield cluster
