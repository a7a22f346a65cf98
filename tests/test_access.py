"""API keys and rate limits, CORS, and the Host and Origin checks that apply when there are no keys."""

import base64

import pytest

from support import gis
from support.rasters import CITY_BBOX
from support.service import get_error_message, get_problem_detail, start_service

NAMED_KEY, RATE_LIMITED_KEY, ENVIRONMENT_KEY = "ana-0123456789abcdef", "slow-0123456789abcdef", "spare-0123456789abcdef"
DASHBOARD_ORIGIN = "https://dashboard.example"


@pytest.fixture(scope="module")
def service_with_keys(tmp_path_factory):
    key_file = tmp_path_factory.mktemp("keys") / "keys.txt"
    key_file.write_bytes(
        f"\ufeff# BOM and CRLF\r\nana {NAMED_KEY}  # planning\r\n\r\nslow\t{RATE_LIMITED_KEY} 1\r\n".encode()
    )
    env = {"SKYCENSUS_API_KEYS": ENVIRONMENT_KEY, "RUST_LOG": "skycensus=debug"}
    with start_service("--key-file", key_file, "--cors-origin", f"{DASHBOARD_ORIGIN}/", env=env) as service:
        yield service
        assert not any(key in service.log for key in (NAMED_KEY, RATE_LIMITED_KEY, ENVIRONMENT_KEY))
        assert 'holder="ana"' in service.log


def get_status(service, headers):
    return service.http.get("/v1/models", headers=headers).status_code


def test_key_is_accepted_in_each_supported_header(service_with_keys):
    basic_credentials = base64.b64encode(f"anyone:{NAMED_KEY}".encode()).decode()
    assert get_status(service_with_keys, {"X-API-Key": NAMED_KEY}) == 200
    assert get_status(service_with_keys, {"X-API-Key": ENVIRONMENT_KEY, "Host": "any.example"}) == 200
    assert get_status(service_with_keys, {"Authorization": f"Bearer {NAMED_KEY}"}) == 200
    assert get_status(service_with_keys, {"Authorization": f"Basic {basic_credentials}"}) == 200


@pytest.mark.parametrize("invalid_key", ["", "ana", NAMED_KEY[:-1], NAMED_KEY + "0", NAMED_KEY.upper()])
def test_invalid_key_is_rejected(service_with_keys, invalid_key):
    assert get_status(service_with_keys, {"X-API-Key": invalid_key}) == 401


def test_key_in_query_string_is_rejected_without_being_echoed(service_with_keys):
    response = service_with_keys.http.get("/v1/models", params={"key": NAMED_KEY})
    assert "URL" in get_problem_detail(response, 401) and response.headers["www-authenticate"] == "Bearer"
    response = service_with_keys.http.get("/v1/models", params={"key": NAMED_KEY}, headers={"X-API-Key": NAMED_KEY})
    assert NAMED_KEY not in response.text


def test_only_public_paths_are_served_without_a_key(service_with_keys):
    paths = service_with_keys.http.get("/openapi.json").json()["paths"]
    responses = {
        (path, method): service_with_keys.http.request(method, path) for path in paths for method in paths[path]
    }
    assert len(responses) > 15
    expected = {"/", "/health/live", "/health/ready"}
    assert {path for (path, _), response in responses.items() if response.status_code != 401} == expected
    for path in ("/docs/", "/map/main.js"):
        assert service_with_keys.http.get(path).status_code == 200
    assert service_with_keys.send_request(b"x" * 5_000_000).status_code == 401
    actual = {service_with_keys.http.post(path, content=b"{}").status_code for path in ("/health/live", "/map/main.js")}
    assert actual == {401}


def test_gdal_authenticates_with_a_key(service_with_keys):
    layer_summary = gis.run_command(
        "ogrinfo", "-so", f"OAPIF:{service_with_keys.url}", "districts", env={"GDAL_HTTP_USERPWD": f"x:{NAMED_KEY}"}
    )
    assert "Feature Count: 1" in layer_summary


@pytest.mark.external
def test_qgis_authenticates_with_a_key(service_with_keys, tmp_path):
    script = f"""
for login in ("username='x' password='{NAMED_KEY}'", ""):
    layer = QgsVectorLayer(f"url='{service_with_keys.url}' typename='municipalities' {{login}}", "towns", "OAPIF")
    print(len(list(layer.getFeatures())))
"""
    assert gis.run_qgis_script(script, tmp_path).split() == ["32", "0"]


def test_rate_limit_is_per_key(service_with_keys):
    responses = (service_with_keys.http.get("/v1/models", headers={"X-API-Key": RATE_LIMITED_KEY}) for _ in range(1000))
    accepted_count, rejection = next(
        (index, response) for index, response in enumerate(responses) if response.status_code != 200
    )
    assert accepted_count >= 5 and "slow" in (message := get_problem_detail(rejection, 429)) and "of 1" in message
    assert rejection.headers["retry-after"] == "1"
    assert service_with_keys.http.get("/v1/models", headers={"X-API-Key": NAMED_KEY}).status_code == 200


def test_cors_allows_only_listed_origins(service_with_keys, demo_service):
    preflight_headers = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-api-key"}
    origin_header = {"Origin": DASHBOARD_ORIGIN}
    response = service_with_keys.http.options("/v1/estimates", headers=origin_header | preflight_headers)
    assert response.headers["access-control-allow-origin"] == DASHBOARD_ORIGIN
    assert response.headers["access-control-allow-headers"] == "x-api-key"
    assert service_with_keys.http.get("/v1/models", headers=origin_header).headers["access-control-allow-origin"]
    for service in (service_with_keys, demo_service):
        response = service.http.options(
            "/v1/estimates", headers={"Origin": f"{DASHBOARD_ORIGIN}.other.example"} | preflight_headers
        )
        assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize(
    ("headers", "expected_remedy"),
    [
        ({"Host": "localhost:1"}, None),
        ({"Host": "[::1]:8080"}, None),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, None),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, None),
        ({"Host": "other.example"}, "--allow-host"),
        ({"Host": "localhost.other.example", "Sec-Fetch-Site": "same-origin"}, "--allow-host"),
        ({"Host": "127.0.0.1.other.example"}, "--allow-host"),
        ({"Origin": "https://other.example"}, "--cors-origin"),
        ({"Origin": "null"}, "--cors-origin"),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, "--cors-origin"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, "--cors-origin"),
    ],
)
def test_cross_origin_requests_are_rejected_without_keys(demo_service, headers, expected_remedy):
    response = demo_service.http.post("/v1/estimates", json={"bbox": CITY_BBOX}, headers=headers)
    assert expected_remedy in get_problem_detail(response, 403) if expected_remedy else response.status_code == 200


def test_allowed_host_is_accepted_with_or_without_a_rewritten_host_header():
    with start_service("--allow-host", "Census.example") as service:
        origin_header = {"Origin": "https://census.example"}
        for headers in (origin_header, origin_header | {"Host": "census.example"}, {"Host": "CENSUS.example:8443"}):
            assert service.http.get("/v1/models", headers=headers).status_code == 200
        assert service.http.get("/v1/models", headers={"Host": "other.example"}).status_code == 403
        other_port_headers = {"Origin": "https://census.example:9999", "Sec-Fetch-Site": "same-site"}
        assert service.http.get("/v1/models", headers=other_port_headers).status_code == 403
        assert service.http.get("/health/ready", headers={"Host": "other.example"}).status_code == 200


def test_non_loopback_address_requires_keys_or_public_flag():
    """The model is missing, so a start that passes the check still fails before it binds a public address."""
    arguments = ["serve", "--host", "0.0.0.0", "--port", 0, "--model", "missing"]
    assert "--public" in get_error_message(*arguments)
    for message in (
        get_error_message(*arguments, "--public"),
        get_error_message(*arguments, env={"SKYCENSUS_API_KEYS": NAMED_KEY}),
    ):
        assert "missing" in message and "--public" not in message


@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        ("", "no key"),
        ("short", "16"),
        (f"{NAMED_KEY} ana", "NAME KEY"),
        (f"{NAMED_KEY} planning-department", "looks like a key"),
        (f"planning-department #{NAMED_KEY}", "space after the #"),
        (f"ana {NAMED_KEY} fast", "whole number"),
        (f"ana {NAMED_KEY};bob {NAMED_KEY}", "entry 2"),
    ],
)
def test_invalid_key_entry_fails_startup_without_printing_the_key(keys, expected_message):
    message = get_error_message("serve", "--port", 0, env={"SKYCENSUS_API_KEYS": keys})
    assert expected_message in message and NAMED_KEY not in message


@pytest.mark.parametrize(
    ("flag", "value", "expected_message"),
    [
        ("--key-file", NAMED_KEY, "key file"),
        ("--cors-origin", "dashboard.example", "not an origin"),
        ("--allow-host", "https://census.example", "not a host name"),
        ("--path-prefix", "/a b", "not a path prefix"),
    ],
)
def test_invalid_access_flag_fails_startup(flag, value, expected_message):
    message = get_error_message("serve", "--port", 0, flag, value)
    assert expected_message in message and NAMED_KEY not in message
