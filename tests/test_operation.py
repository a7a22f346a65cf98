"""Metrics, logs, the path prefix, and graceful shutdown."""

import json
import signal

from support.rasters import CITY_BBOX
from support.service import get_problem_detail, start_service
from support.wire import get_metric, read_response, send_partial_post, wait_until


def test_metrics_reflect_the_requests(mean_model, scene_path):
    flags = ["--model", mean_model, "--imagery", f"day={scene_path}", "--cache-size", "9MB", "--device", "cpu"]
    with start_service(*flags) as service:
        for _ in range(3):
            service.get_single_estimate(bbox=CITY_BBOX)
        service.send_request(bbox="bad")
        service.http.get("/unknown-route")
        route_label = {"route": "/v1/estimates"}
        actual = [
            get_metric(service, "requests_total", status=status_code, **route_label) for status_code in ("200", "400")
        ]
        assert actual == [3, 1]
        assert get_metric(service, "request_seconds_bucket", le="+Inf", **route_label) == 4
        assert get_metric(service, "requests_total", route="other", status="404") == 1
        assert "unknown-route" not in service.http.get("/metrics").text

        block_count = get_metric(service, "inference_seconds_count", model="mean", device="cpu")
        assert block_count >= 4 and get_metric(service, "inference_seconds_sum") > 0
        assert get_metric(service, "cache_misses_total") == block_count
        assert get_metric(service, "cache_hits_total") == 2 * block_count
        assert 0 < get_metric(service, "cache_bytes") < get_metric(service, "cache_capacity_bytes") == 9e6
        assert get_metric(service, "model_info", model="mean", version="0", device="cpu") == 1


def test_json_log_has_one_object_per_line(tmp_path):
    (config := tmp_path / "a.toml").write_text('log_format = "json"\nmodel = "rgb-30m"')
    with start_service("--config", config) as service:
        service.http.get("/v1/estimates?bbox=%0Aforged", headers={"X-Request-Id": 'a "quoted" id'})
        lines = [json.loads(line) for line in service.log.splitlines()]
    assert all({"timestamp", "level", "message"} <= line.keys() for line in lines)
    (access_line,) = [line for line in lines if "status" in line]
    assert access_line["status"] == 400
    assert access_line["span"]["id"] == 'a "quoted" id'
    assert access_line["span"]["method"] == "GET"


def test_path_prefix_works_whether_or_not_the_proxy_strips_it():
    with start_service("--path-prefix", "apps/census/", "--allow-host", "city.example") as service:
        root_url = service.url.removesuffix("/apps/census")
        proxy_headers = {"Host": "city.example", "X-Forwarded-Proto": "https"}
        for base_url in (service.url, root_url):
            assert service.http.get(f"{base_url}/v1/estimates?district=01").status_code == 200
            links = service.http.get(f"{base_url}/", headers=proxy_headers).json()["links"]
            tiles = service.http.get(f"{base_url}/tiles.json", headers=proxy_headers).json()["tiles"]
            for url in [*(link["href"] for link in links), *tiles]:
                assert url.startswith("https://city.example/apps/census/")
        assert service.http.get(f"{service.url}?f=html").headers["location"] == "/apps/census/?f=html"
        assert service.http.get("/docs", follow_redirects=True).url == f"{service.url}/docs/"
        assert service.http.get(f"{service.url}x/v1/models").status_code == 404


def test_shutdown_completes_in_flight_requests():
    with start_service() as service:
        service.http.get("/health/live")
        connection, last_byte = send_partial_post(service)
        service.process.send_signal(signal.SIGTERM)
        wait_until(lambda: "stopping" in service.log, "the shutdown log line")
        connection.sendall(last_byte)
        status_code, geojson = read_response(connection)
        assert (status_code, len(geojson["features"]), service.process.wait(60)) == (200, 1, 0)


def test_draining_service_serves_as_unready_until_a_second_signal():
    with start_service("--drain", 600) as service:
        service.process.send_signal(signal.SIGTERM)
        wait_until(lambda: service.http.get("/health/ready").status_code != 200, "readiness to fail")
        assert "stopping" in get_problem_detail(service.http.get("/health/ready"), 503)
        assert service.http.get("/health/live").status_code == 200
        assert service.get_single_estimate(bbox=CITY_BBOX)["population"] > 0
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(60) == 0
