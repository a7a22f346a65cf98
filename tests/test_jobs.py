"""Asynchronous jobs through OGC API Processes."""

import signal
import time

import pytest
import shapely
from owslib.ogcapi.processes import Processes
from pytest import approx

from support import gis
from support.rasters import CITY_BBOX
from support.service import get_problem_detail, start_service
from support.shapes import build_collection

EXECUTION_PATH = "/processes/estimate/execution"
LONG_JOB_INPUTS = {"bbox": "0,0,5,5"}
SITES = build_collection([shapely.Point(-34.86, -8)], [{"clinic": "Sé"}])
SITE_INPUTS = {"areas": {"value": SITES, "mediaType": "application/geo+json"}, "radius_m": 500}


def submit_job(service, inputs, headers=None, **body_fields):
    headers = {"Prefer": "respond-async"} | (headers or {})
    response = service.http.post(EXECUTION_PATH, json={"inputs": inputs} | body_fields, headers=headers)
    assert response.status_code == 201, response.text
    assert response.headers["location"].endswith(response.json()["jobID"]), response.text
    return response.headers["location"]


def wait_for_status(service, job_url, predicate):
    deadline = time.monotonic() + 300
    while not predicate(status_info := service.http.get(job_url).json()):
        assert time.monotonic() < deadline, status_info
        time.sleep(0.02)
    return status_info


def wait_until_finished(service, job_url):
    return wait_for_status(service, job_url, lambda status_info: "finished" in status_info)


def test_owslib_describes_the_process(demo_service):
    client = Processes(demo_service.url)
    assert [process["id"] for process in client.processes()] == ["estimate"]
    assert {"areas", "bbox", "by", "radius_m", "f"} <= set(client.process("estimate")["inputs"])


def test_owslib_executes_synchronously(demo_service):
    expected = {"estimates": demo_service.get_geojson(SITES, radius_m=500)}
    assert Processes(demo_service.url).execute("estimate", SITE_INPUTS) == expected


def test_owslib_executes_asynchronously(demo_service):
    client, expected = Processes(demo_service.url), {"estimates": demo_service.get_geojson(SITES, radius_m=500)}
    assert client.execute("estimate", SITE_INPUTS, async_=True)["status"] in ("accepted", "running", "successful")
    status_info = wait_until_finished(demo_service, client.response_headers["Location"])
    assert (status_info["status"], status_info["progress"], status_info["type"]) == ("successful", 100, "process")
    assert demo_service.http.get(status_info["links"][-1]["href"]).json() == expected


def test_job_result_matches_the_synchronous_response_in_each_format(demo_service):
    inputs = {"bbox": {"bbox": CITY_BBOX}, "properties": ["population", "score"]}
    sync_parameters = {"bbox": CITY_BBOX, "properties": "population,score"}
    csv_job_url = submit_job(demo_service, inputs, outputs={"estimates": {"format": {"mediaType": "text/csv"}}})
    geotiff_job_url = submit_job(demo_service, inputs | {"f": "geotiff"}, response="document")
    actual = [wait_until_finished(demo_service, job_url)["status"] for job_url in (csv_job_url, geotiff_job_url)]
    assert actual == ["successful"] * 2
    expected = demo_service.send_request(**sync_parameters, f="csv").content
    assert demo_service.http.get(f"{csv_job_url}/results").content == expected
    link = demo_service.http.get(f"{geotiff_job_url}/results").json()["estimates"]["href"]
    assert demo_service.http.get(link).content == demo_service.send_request(**sync_parameters, f="geotiff").content


def test_request_over_max_blocks_runs_as_a_job(tmp_path):
    with start_service(*gis.build_global_flags(tmp_path), "--max-blocks", 4) as service:
        message = service.get_error_message(413, bbox="0,0,0.1,0.1")
        assert EXECUTION_PATH in message and "respond-async" in message
        message = get_problem_detail(service.http.post(EXECUTION_PATH, json={"inputs": {"bbox": "0,0,0.1,0.1"}}), 413)
        assert EXECUTION_PATH in message
        wait_until_finished(service, job_url := submit_job(service, {"bbox": [0, 0, 0.1, 0.1]}))
        assert service.http.get(f"{job_url}/results").json() == service.get_geojson(bbox="0,0,0.1,0.1")
        status_info = wait_until_finished(service, job_url := submit_job(service, {"bbox": "-180,-90,180,90"}))
        assert status_info["status"] == "failed" and "limit" in status_info["message"]
        assert get_problem_detail(service.http.get(f"{job_url}/results"), 413) == status_info["message"]


def test_running_jobs_can_be_dismissed_without_blocking_requests(tmp_path):
    with start_service(*gis.build_global_flags(tmp_path), "--threads", 1) as service:
        job_urls = [submit_job(service, LONG_JOB_INPUTS), submit_job(service, LONG_JOB_INPUTS)]
        actual = wait_for_status(service, job_urls[0], lambda status_info: status_info["progress"] > 0)["status"]
        assert actual == "running"
        assert service.get_single_estimate(bbox="50,50,50.01,50.01")["coverage"] == approx(1)
        queued_job_url = submit_job(service, {"bbox": "60,50,60.01,50.01"})
        actual = [service.http.get(job_url).json()["status"] for job_url in (*job_urls, queued_job_url)]
        assert actual == ["running"] * 2 + ["accepted"]
        early_response = service.http.get(f"{job_urls[0]}/results")
        assert early_response.status_code == 404 and early_response.json()["type"].endswith("/result-not-ready")

        assert [service.http.delete(job_url).json()["status"] for job_url in job_urls] == ["dismissed"] * 2
        assert wait_until_finished(service, queued_job_url)["status"] == "successful"
        assert "dismissed" in get_problem_detail(service.http.get(f"{job_urls[0]}/results"), 410)
        assert EXECUTION_PATH in service.get_error_message(413, **LONG_JOB_INPUTS)


def test_job_over_the_queue_limit_returns_429(tmp_path):
    with start_service(*gis.build_global_flags(tmp_path), "--threads", 1) as service:
        for _ in range(32):
            submit_job(service, {"bbox": "0,0,12,12"})
        rejection = service.http.post(
            EXECUTION_PATH, json={"inputs": LONG_JOB_INPUTS}, headers={"Prefer": "respond-async"}
        )
        assert "dismiss" in get_problem_detail(rejection, 429)
        # Unfinished jobs must not block shutdown.
        service.process.send_signal(signal.SIGTERM)
        assert service.process.wait(120) == 0


def test_job_expires_after_its_lifetime():
    with start_service("--job-lifetime", 1) as service:
        job_url = submit_job(service, {"municipality": "012"})
        problem = wait_for_status(service, job_url, lambda status_info: status_info["status"] == 404)
        assert problem["type"].endswith("/no-such-job")


def list_job_urls(service, **options):
    return [status_info["links"][0]["href"] for status_info in service.http.get("/jobs", **options).json()["jobs"]]


def test_job_list_is_filtered_by_api_key():
    owner_key, other_key = "a" * 16, "b" * 16
    with start_service(env={"SKYCENSUS_API_KEYS": f"team {owner_key};team {other_key}"}) as service:
        job_url = submit_job(service, {"municipality": "012"}, {"X-API-Key": owner_key})
        assert list_job_urls(service, headers={"Authorization": f"Bearer {owner_key}"}) == [job_url]
        assert list_job_urls(service, auth=("user", owner_key)) == [job_url]
        assert list_job_urls(service, headers={"X-API-Key": other_key}) == []


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer unknown"}, {"X-API-Key": "unknown"}])
def test_job_is_reachable_only_by_its_id_without_api_keys(demo_service, headers):
    job_url = submit_job(demo_service, {"municipality": "012"}, headers)
    assert list_job_urls(demo_service, headers=headers) == []
    assert wait_until_finished(demo_service, job_url)["status"] == "successful"


@pytest.mark.parametrize(
    ("expected_message", "body"),
    [
        ("no area", {}),
        ("unknown field `bbox`", {"bbox": CITY_BBOX}),
        ('input "bbx"', {"inputs": {"bbx": CITY_BBOX}}),
        ('input "limit"', {"inputs": {"bbox": CITY_BBOX, "limit": "many"}}),
        ("longitude and latitude", {"inputs": {"bbox": {"bbox": CITY_BBOX, "crs": "EPSG:3857"}}}),
        ("link", {"inputs": {"areas": {"href": "areas.geojson"}}}),
        ("estimates", {"inputs": {"bbox": CITY_BBOX}, "outputs": {"map": {}}}),
    ],
)
def test_invalid_execution_request_is_rejected(demo_service, expected_message, body):
    message = get_problem_detail(
        demo_service.http.post(EXECUTION_PATH, json=body, headers={"Prefer": "respond-async"}), 400
    )
    assert expected_message in message


def test_unknown_process_is_rejected(demo_service):
    response = demo_service.http.post("/processes/other/execution", json={"inputs": SITE_INPUTS})
    assert response.status_code == 404 and response.json()["type"].endswith("/no-such-process")
