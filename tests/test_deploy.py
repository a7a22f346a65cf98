"""The files in docker/ and the packages pass the real tools, and their settings work with the release binary."""

import json
import re
import secrets
import shlex
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest
import yaml
from pytest import approx

from support.cluster import TOOL_PATH, start_cluster
from support.programs import require_programs
from support.service import BINARY, DEMO_DIRECTORY, ROOT, build_environment, get_problem_detail, run_cli, start_service
from support.wire import get_metric

API_KEY = secrets.token_hex(16)
#: The last stage of the Dockerfile, which becomes the image.
IMAGE_STAGE = (ROOT / "docker/Dockerfile").read_text().rpartition("\nFROM ")[2]
IMAGE_ENV = dict(re.findall(r"(SKYCENSUS_\w+)=(\S+)", IMAGE_STAGE.replace("$DEVICE", "cpu")))
DEMO_POPULATION = 377_779


def get_stdout(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def translate_to_host(arguments, env, mounts):
    """Returns a container's `arguments` and `env` with each path in `mounts` mapped to the host, bound to loopback."""
    known_variables = set(re.findall(r"SKYCENSUS_\w+", run_cli(arguments[0], "--help").stdout))
    # The binary ignores unknown variables, so a misspelled one would go unnoticed.
    assert {name for name in env if name.startswith("SKYCENSUS_")} <= known_variables
    if arguments[0] == "serve":
        assert set(IMAGE_ENV) <= known_variables and (IMAGE_ENV | env)["SKYCENSUS_HOST"] == "0.0.0.0"

    def map_mount_path(text):
        return re.sub(r"(?:^|(?<==))/\w+", lambda match: str(mounts[match[0]]), text)

    env = {name: map_mount_path(value) for name, value in (IMAGE_ENV | env).items() if value is not None}
    return list(map(map_mount_path, arguments)), env | {"SKYCENSUS_HOST": "127.0.0.1", "TMPDIR": mounts["/tmp"]}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, s3_server):
    """A cluster on which the kubectl commands of docs/deploying.md have run."""
    require_programs("kube-apiserver", "kubectl", "etcd")
    directory = tmp_path_factory.mktemp("cluster")
    store_env = s3_server.env | {"SKYCENSUS_STORE": "s3://private/cluster"}
    (directory / "store.env").write_text("".join(f"{name}={value}\n" for name, value in store_env.items()))
    (directory / "keys.txt").write_text(f"planning {API_KEY}\n")
    shutil.copytree(ROOT / "docker", directory / "docker")
    with start_cluster(directory) as cluster:
        for line in re.findall(r"^kubectl (.*)", (ROOT / "docs/deploying.md").read_text(), re.MULTILINE):
            cluster.run_kubectl(*shlex.split(line), "--validate=strict", cwd=directory)
        yield cluster


def resolve_pod_command(cluster, workload, directory):
    """Returns the arguments and variables of a workload's pod, with the demo files on its persistent volume."""

    def read_secret(name):
        return {key: b64decode(value).decode() for key, value in cluster.get_resource("secret", name)["data"].items()}

    pod = workload["spec"]["template"]["spec"]
    (container,), volumes, mounts = pod["containers"], {volume["name"]: volume for volume in pod["volumes"]}, {}
    for mount in container["volumeMounts"]:
        volume = volumes[mount["name"]]
        mounts[mount["mountPath"]] = host_path = directory / mount["name"]
        host_path.mkdir(parents=True)
        if "persistentVolumeClaim" in volume:
            shutil.copytree(DEMO_DIRECTORY, host_path, dirs_exist_ok=True)
        for name, text in read_secret(volume["secret"]["secretName"]).items() if "secret" in volume else ():
            (host_path / name).write_text(text)
    # Service links would add variables with the SKYCENSUS_ prefix.
    assert pod["enableServiceLinks"] is False
    env = {
        name: value
        for source in container["envFrom"]
        for name, value in read_secret(source["secretRef"]["name"]).items()
    }
    return translate_to_host(
        container["args"], env | {entry["name"]: entry["value"] for entry in container["env"]}, mounts
    )


def test_deployment_reads_the_store_that_the_job_writes(cluster, tmp_path):
    job = cluster.get_resource("job", "skycensus-precompute")
    deployment = cluster.get_resource("deployment", "skycensus")
    assert job["spec"]["completionMode"] == "Indexed"
    arguments, env = resolve_pod_command(cluster, job, tmp_path / "job")
    assert f"--shard=$(JOB_COMPLETION_INDEX)/{job['spec']['completions']}" in arguments
    for index in range(job["spec"]["completions"]):
        result = run_cli(*(argument.replace("$(JOB_COMPLETION_INDEX)", str(index)) for argument in arguments), env=env)
        assert result.returncode == 0, result.stderr

    (command, *flags), env = resolve_pod_command(cluster, deployment, tmp_path / "deployment")
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    assert command == "serve"
    with start_service(*flags, env=env) as service:
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert container[probe]["httpGet"]["port"] == container["ports"][0]["name"]
            assert service.http.get(container[probe]["httpGet"]["path"]).status_code == 200
        service.http.headers["Host"] = "skycensus.census.svc"
        assert get_problem_detail(service.send_request(district="01"), 401)
        service.http.headers["X-API-Key"] = API_KEY
        assert service.get_single_estimate(district="01")["population"] == approx(DEMO_POPULATION)
        assert get_metric(service, "store_reads_total", found="true") > 0
        assert get_metric(service, "inference_seconds_count") == 0


def test_kubernetes_service_selects_only_the_deployment(cluster):
    deployment = cluster.get_resource("deployment", "skycensus")
    service = cluster.get_resource("service", "skycensus")["spec"]
    pod = deployment["spec"]["template"]
    job_pod = cluster.get_resource("job", "skycensus-precompute")["spec"]["template"]
    assert service["selector"].items() <= pod["metadata"]["labels"].items()
    assert not service["selector"].items() <= job_pod["metadata"]["labels"].items()
    (port,) = pod["spec"]["containers"][0]["ports"]
    assert port["name"] == service["ports"][0]["targetPort"]
    assert port["containerPort"] == int(IMAGE_ENV["SKYCENSUS_PORT"])


def test_autoscaler_targets_the_deployment(cluster):
    target = cluster.get_resource("hpa", "skycensus")["spec"]["scaleTargetRef"]
    assert cluster.get_resource(target["kind"], target["name"]) == cluster.get_resource("deployment", "skycensus")


def test_image_user_is_a_numeric_non_root_id():
    # The manifests set no user, and the kubelet can verify runAsNonRoot only for a numeric user id.
    assert re.search(r"^USER [1-9]\d*:", IMAGE_STAGE, re.MULTILINE)


def create_dry_run(cluster, text):
    """Creates the manifests in `text` as a server-side dry run, renamed to avoid conflicts with stored objects."""
    objects = list(yaml.safe_load_all(text))
    for resource in objects:
        resource["metadata"]["name"] += "-other"
    flags = ["--dry-run=server", "--validate=strict", "--output=yaml", "--filename=-"]
    return cluster.try_kubectl("create", *flags, text=yaml.safe_dump_all(objects))


@pytest.mark.parametrize("directory", ["serve", "precompute"])
def test_gpu_component_adds_a_gpu_to_each_pod(cluster, tmp_path, directory):
    kustomization_path = shutil.copytree(ROOT / "docker/kubernetes", tmp_path / "copy") / "pod/kustomization.yaml"
    kustomization_path.write_text(kustomization_path.read_text().replace("# components:", "components:"))
    result = create_dry_run(cluster, cluster.run_kubectl("kustomize", tmp_path / "copy" / directory))
    assert result.returncode == 0 and 'nvidia.com/gpu: "1"' in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "expected_message"),
    [("readinessProbe", "readyProbe", "unknown field"), ("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity")],
)
def test_api_server_rejects_an_invalid_manifest(cluster, valid_text, invalid_text, expected_message):
    result = create_dry_run(
        cluster, cluster.run_kubectl("kustomize", ROOT / "docker/kubernetes/serve").replace(valid_text, invalid_text)
    )
    assert result.returncode != 0 and expected_message in result.stderr


@pytest.mark.external
@pytest.mark.parametrize("key_env", [{}, {"SKYCENSUS_API_KEYS": API_KEY}], ids=["open", "with keys"])
def test_compose_serves_the_demo_on_loopback_with_a_store(tmp_path, key_env):
    require_programs("docker-compose")
    command = ["docker-compose", "--file", ROOT / "docker/compose.yaml", "config", "--format=json"]
    compose_config = json.loads(get_stdout(*command, env={"PATH": TOOL_PATH, "HOME": str(tmp_path)} | key_env))
    (container,) = compose_config["services"].values()
    assert Path(container["build"]["context"], container["build"]["dockerfile"]) == ROOT / "docker/Dockerfile"
    (port,) = container["ports"]
    assert (port["host_ip"], port["target"]) == ("127.0.0.1", int(IMAGE_ENV["SKYCENSUS_PORT"]))
    mounts = {
        volume["target"]: volume["source"] if volume["type"] == "bind" else tmp_path for volume in container["volumes"]
    }
    (command, *flags), env = translate_to_host(container["command"], container["environment"], mounts)
    assert command == "serve"
    with start_service(*flags, env=env) as service:
        assert service.send_request(district="01").status_code == (401 if key_env else 200)
        service.http.headers["X-API-Key"] = API_KEY
        assert service.get_single_estimate(district="01")["population"] == approx(DEMO_POPULATION)
    assert list(tmp_path.glob("v*/cells/*"))


def list_compiler_inputs():
    """Returns the files in Cargo's dep-info for the binary."""
    paths = re.split(r"(?<!\\) ", BINARY.with_suffix(".d").read_text().partition(": ")[2].strip())
    return {Path(path.replace("\\ ", " ")).resolve().relative_to(ROOT).as_posix() for path in paths}


def test_crate_package_contains_only_build_inputs():
    packaged_paths = set(
        get_stdout("cargo", "package", "--list", "--allow-dirty", "--locked", "--offline", cwd=ROOT).splitlines()
    )
    packaged_paths -= {path for path in packaged_paths if path.endswith(("/fuzz.rs", "/tests.rs"))} | {
        ".cargo_vcs_info.json",
        "Cargo.toml.orig",
    }
    expected = list_compiler_inputs() | {"Cargo.toml", "Cargo.lock", "LICENSE", "README.md", "demo/README.md"}
    assert packaged_paths == expected
    assert sum((ROOT / path).stat().st_size for path in packaged_paths) < 10_000_000


def test_docker_context_includes_every_build_input():
    included_paths = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert {path.partition("/")[0] for path in list_compiler_inputs()} <= included_paths


@pytest.mark.trainer
def test_release_archive_runs_offline_from_any_directory(tmp_path):
    get_stdout(ROOT / ".github/gather", tmp_path / "gathered", env=build_environment({}))
    directory = (tmp_path / "gathered").rename(tmp_path / "unpacked here")
    (tmp_path / "link").symlink_to(directory / "skycensus")
    # This PATH has no pip, and this HOME has no cached ONNX Runtime.
    minimal_options = {"env": {"PATH": str(tmp_path), "HOME": str(tmp_path)}, "cwd": tmp_path}
    (city,) = json.loads(get_stdout(tmp_path / "link", "estimate", "--district", "01", **minimal_options))["features"]
    assert city["properties"]["population"] == approx(DEMO_POPULATION)
    assert "Usage" in get_stdout(directory / "skycensus-train", "--help", **minimal_options)
    assert not (tmp_path / ".cache").exists() and list(directory.glob("onnxruntime-*/LICENSE"))
    licences = (directory / "LIBRARIES.txt").read_text()
    # One each for a crate, C code vendored in a crate, the trainer, the map and Swagger UI.
    for copyright_holder in (
        "Tokio Contributors",
        "Daan Leijen",
        "Burn Framework Contributors",
        "MapLibre contributors",
        "SmartBear",
    ):
        assert copyright_holder in licences
