"""The map, in a real browser. `open_page` also fails a test on a console error or a request to another host."""

import contextlib
import csv
import json
import math
import os
import re
import subprocess

import numpy as np
import pytest
import rasterio
import shapely
from playwright.sync_api import expect
from pytest import approx
from shapely.geometry import mapping

from support import rasters
from support.browser import (
    capture_map_pixels,
    capture_pixels_around,
    download_file,
    drop_file,
    expect_title,
    get_displayed_population,
    get_view_state,
    launch_chromium,
    open_page,
    wait_until_rendered,
)
from support.bundles import write_bundle
from support.census import build_census_flags
from support.rasters import CITY_BBOX
from support.service import ROOT, start_service
from support.shapes import build_collection, sum_property
from support.web import FileServer
from support.wire import get_metric

API_KEY = "the-maps-own-key-0123456789"
HTML_NAME = "<img src=x onerror=alert(1)>"
#: The initial camera, inside the city.
ZOOM, LONGITUDE, LATITUDE = 12.5, -34.86, -7.995
CAMERA_FRAGMENT = f"at={ZOOM}/{LATITUDE}/{LONGITUDE}"
BBOX = (-34.875, -8.005, -34.85, -7.985)
BBOX_TEXT = ",".join(map(str, BBOX))
CIRCLES = [shapely.Point(-34.85, -7.99).buffer(0.008), shapely.Point(-34.87, -8.0).buffer(0.003)]
#: The map displays three significant digits.
ROUNDING_TOLERANCE = 5e-3
NO_DATA_RGB = (0x87, 0x93, 0xA0)
#: The units of `masked_service`, which has no imagery south of LATITUDE. Each maps to (district, geometry).
MASKED_UNITS = {
    "covered": ("north", shapely.box(-34.89, -7.985, -34.88, -7.975)),
    "partial": ("north", shapely.box(-34.89, -8.003, -34.87, -7.986)),
    "masked": ("north", shapely.box(-34.89, -8.011, -34.87, -8.004)),
    "counted": ("east", shapely.box(-34.865, -8.003, -34.845, -7.986)),
    "share1": ("west", shapely.box(-34.875, -7.985, -34.865, -7.975)),
    "share2": ("west", shapely.box(-34.865, -7.985, -34.855, -7.975)),
}
#: The age groups of "counted" add up to 80% of its population.
MASKED_TOTALS = """code,population,age_0_14,age_15_64,age_65_plus
north,90000,,,
west,4000,,,
counted,23456,3000,12000,3765
"""


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def open_demo(browser, demo_service):
    """A function that opens the demo's map, with `fragment` appended to the URL, and waits until it is rendered."""
    with contextlib.ExitStack() as stack:

        def open_demo(fragment="", **options):
            url = f"{demo_service.url}/#{CAMERA_FRAGMENT}&{fragment}"
            page = stack.enter_context(open_page(browser, url, **options))
            wait_until_rendered(page)
            return page

        yield open_demo


@pytest.fixture
def phone_page(open_demo):
    return open_demo(width=360, height=700, has_touch=True)


@pytest.fixture(scope="module")
def private_service(mean_model, tmp_path_factory):
    """A service with an API key, a path prefix, two years of imagery, and unit names that are HTML or a formula."""
    directory = tmp_path_factory.mktemp("private")
    flags = build_census_flags(directory, "code,year,population\n01,2010,10000\n02,2010,3000\n")
    for year, pixels in {2010: rasters.RGB_PIXELS // 2 + 1, 2020: rasters.RGB_PIXELS}.items():
        flags.append(f"--imagery=day@{year}={rasters.write_geotiff(directory / f'{year}.tif', pixels)}")
    units_path = directory / "units.geojson"
    units_path.write_text(units_path.read_text().replace("Unit 011", HTML_NAME).replace("Unit 012", "=1+1"))
    flags += ["--model", mean_model, "--path-prefix", "/census"]
    with start_service(*flags, env={"SKYCENSUS_API_KEYS": API_KEY}) as service:
        service.http.headers["X-API-Key"] = API_KEY
        yield service


@pytest.fixture
def unauthenticated_page(browser, private_service):
    with open_page(browser, f"{private_service.url}#{CAMERA_FRAGMENT}", allowed_statuses=[401]) as page:
        yield page
        assert API_KEY not in page.url + private_service.log


@pytest.fixture
def authenticated_page(unauthenticated_page):
    submit_api_key(unauthenticated_page, API_KEY)
    wait_until_rendered(unauthenticated_page)
    return unauthenticated_page


@pytest.fixture(scope="module")
def masked_service(tmp_path_factory):
    """Serves MASKED_UNITS with a calibrated model, and with `model=uncalibrated`."""
    directory, pixels = tmp_path_factory.mktemp("masked"), rasters.RGB_PIXELS.copy()
    _, (northing,) = rasterio.warp.transform("EPSG:4326", rasters.CRS, [LONGITUDE], [LATITUDE])
    pixels[:, rasterio.transform.rowcol(rasters.TRANSFORM, 0, northing)[0] :] = 0
    calibration = {"shared": 0.3, "below": [-1, 0, 0, 0], "above": [-1, 0, 0, 0]}
    flags = [
        *("--model", write_bundle(directory, intervals={"validated": calibration, "elsewhere": calibration})),
        *("--model", write_bundle(directory, "uncalibrated")),
        f"--imagery=day={rasters.write_geotiff(directory / 'masked.tif', pixels, nodata=0)}",
        *build_census_flags(directory, MASKED_TOTALS, MASKED_UNITS),
    ]
    with start_service(*flags, allow_warnings=True) as service:
        yield service


@pytest.fixture
def open_masked(browser, masked_service):
    """A function that opens the map of `masked_service` with opaque colours, and waits until it is rendered."""
    with contextlib.ExitStack() as stack:

        def open_masked(fragment="colour=population"):
            url = f"{masked_service.url}/#{CAMERA_FRAGMENT}&opacity=100&{fragment}"
            page = stack.enter_context(open_page(browser, url))
            wait_until_rendered(page)
            return page

        yield open_masked


def submit_api_key(page, api_key):
    page.get_by_label("API key").fill(api_key)
    page.keyboard.press("Enter")


def select_unit(page, query, name):
    page.get_by_role("combobox", name="Search").fill(query)
    page.get_by_role("option", name=name).click()
    expect_title(page, name)


def project_to_screen(page, longitude, latitude):
    """Returns the page coordinates of a position, for the initial camera."""
    element_box, pixels_per_radian = page.locator("#map").bounding_box(), 512 * 2**ZOOM / math.tau
    y_offset = math.asinh(math.tan(math.radians(latitude))) - math.asinh(math.tan(math.radians(LATITUDE)))
    x_offset = math.radians(longitude - LONGITUDE)
    return (
        round(element_box["x"] + element_box["width"] / 2 + x_offset * pixels_per_radian),
        round(element_box["y"] + element_box["height"] / 2 - y_offset * pixels_per_radian),
    )


def locate_unit(page, code):
    """Returns the page coordinates of a point in a unit of MASKED_UNITS that its label does not cover."""
    west, south, _, _ = MASKED_UNITS[code][1].bounds
    return project_to_screen(page, west + 0.002, south + 0.002)


def classify_fill(page, point):
    grey_fraction = (abs(capture_pixels_around(page, *point) - NO_DATA_RGB).max(-1) < 8).mean()
    return "grey" if grey_fraction > 0.95 else "hatched" if grey_fraction > 0.3 else "coloured"


def get_ranked_names(page):
    expect(page.locator(".ranking")).to_be_visible()
    return page.locator(".ranking button > :first-child").all_inner_texts()


def get_panel_text(page, code):
    select_unit(page, code, f"Unit {code}")
    return page.inner_text("#result")


def download_csv_rows(page):
    return list(csv.DictReader(download_file(page, "CSV").read_text("utf-8-sig").splitlines()))


def run_copied_curl(page, cwd=None, env=None):
    """Runs the command from the "Copy curl" button in a shell, and returns the properties of each feature."""
    page.get_by_role("button", name="Copy curl").click()
    expect(page.locator("#download-status")).to_have_text("Copied.")
    command = page.evaluate("navigator.clipboard.readText()")
    assert API_KEY not in command
    environment = os.environ | {"no_proxy": "*"} | (env or {})
    result = subprocess.run(command, shell=True, cwd=cwd, env=environment, capture_output=True, check=True)
    return [feature["properties"] for feature in json.loads(result.stdout)["features"]]


def assert_population(page, *expected_rows):
    assert get_displayed_population(page) == approx(sum_property(expected_rows), rel=ROUNDING_TOLERANCE)


def test_overview_includes_every_unit(open_demo):
    page = open_demo()
    assert get_displayed_population(page) == 377_779
    assert len(download_csv_rows(page)) == 32


def test_dragging_a_box_shows_its_estimate(open_demo, demo_service):
    page, (west, south, east, north) = open_demo(), BBOX
    page.get_by_role("button", name="Box").click()
    page.mouse.move(*project_to_screen(page, west, north))
    page.mouse.down()
    page.mouse.move(*project_to_screen(page, east, south), steps=2)
    page.mouse.up()
    expect_title(page, "Your box")
    drawn_bbox = get_view_state(page)["bbox"]
    assert [float(edge) for edge in drawn_bbox.split(",")] == approx(BBOX, abs=2e-4)
    expected = demo_service.get_single_estimate(bbox=drawn_bbox)
    assert_population(page, expected)
    interval = re.search(r"90% interval: (\S+) to (\S+)", page.inner_text("#result").replace(",", "")).groups()
    expected_interval = [expected["population_low"], expected["population_high"]]
    assert [int(bound) for bound in interval] == approx(expected_interval, rel=ROUNDING_TOLERANCE)
    expect(page.locator(".age-groups li").last).to_contain_text(f"{expected['share_65_plus']:.1%}")
    expect(page.locator("#result")).to_contain_text("covers all of this area. Counts are scaled to 2010 census")


def test_drawing_a_polygon_shows_its_estimate(open_demo, demo_service):
    page, vertices = open_demo(), [(-34.87, -8.0), (-34.85, -8.0), (-34.86, -7.985)]
    page.get_by_role("button", name="Polygon").click()
    for vertex in [*vertices, vertices[0]]:
        page.mouse.click(*project_to_screen(page, *vertex))
    expect_title(page, "Your polygon")
    expected = demo_service.get_single_estimate(mapping(shapely.Polygon(vertices)))
    assert get_displayed_population(page) == approx(expected["population"], rel=0.03)
    assert_population(page, *run_copied_curl(page))


def test_each_download_format_matches_the_selection(open_demo, demo_service):
    page, expected = open_demo(f"bbox={BBOX_TEXT}"), demo_service.get_single_estimate(bbox=BBOX)
    (row,) = download_csv_rows(page)
    assert float(row["population"]) == approx(expected["population"])
    assert run_copied_curl(page) == [expected]
    page.get_by_label("Rows of the download").select_option("municipality")
    features = json.loads(download_file(page, "GeoJSON").read_text())["features"]
    assert len(features) > 3
    assert_population(page, *(feature["properties"] for feature in features))
    with rasterio.open(download_file(page, "GeoTIFF")) as dataset:
        assert "population" in dataset.descriptions


def test_menus_redraw_the_choropleth(open_demo):
    page = open_demo()
    for menu_name, option, legend_text in [
        ("Colour by", "population", "Population"),
        ("Show", "cells", "in about 0.0"),
    ]:
        previous_pixels = capture_map_pixels(page)
        page.get_by_role("combobox", name=menu_name, exact=True).select_option(option)
        expect(page.locator("#legend")).to_contain_text(legend_text)
        wait_until_rendered(page)
        assert (abs(capture_map_pixels(page) - previous_pixels).max(-1) > 20).mean() > 0.1


def test_url_restores_the_view_state(open_demo, demo_service):
    page = open_demo(f"bbox={BBOX_TEXT}")
    layer_menu, measure_menu = page.get_by_role("combobox", name="Show", exact=True), page.get_by_label("Colour by")
    layer_menu.select_option("cells")
    measure_menu.select_option("population")
    select_unit(page, "aguas comp", "Águas Compridas")
    page.go_back()
    expect_title(page, "Your box")
    page.reload()
    assert_population(page, demo_service.get_single_estimate(bbox=BBOX))
    expect(layer_menu).to_have_value("cells")
    expect(measure_menu).to_have_value("population")


def test_box_outside_the_imagery_reports_no_coverage(open_demo):
    expect(open_demo("bbox=10,10,11,11").locator("#result")).to_contain_text("There is no usable imagery of this area")


@pytest.mark.parametrize("model", ["mean", "uncalibrated"])
def test_units_without_complete_counts_are_not_coloured(open_masked, model):
    page = open_masked(f"colour=population&model={model}")
    fills = {code: classify_fill(page, locate_unit(page, code)) for code in MASKED_UNITS}
    assert fills == dict.fromkeys(MASKED_UNITS, "coloured") | {"partial": "hatched", "masked": "grey"}
    expect(page.locator("#legend p")).to_have_text(["Incomplete: imagery covers only a part", "No estimate"])


def test_units_without_complete_counts_are_not_ranked(open_masked, masked_service):
    page, rows = open_masked(), masked_service.get_estimates(by="municipality", sortby="-population")
    assert [row["code"] for row in rows[-2:]] == ["covered", "masked"], "the partial unit must not be the smallest"
    assert get_ranked_names(page) == [row["name"] for row in rows if row["code"] not in ("partial", "masked")]
    expect(page.locator("#result")).to_contain_text("Not ranked: 2")


def test_class_breaks_exclude_incomplete_counts(open_masked, masked_service):
    def format_break(code):
        return f"{masked_service.get_single_estimate(municipality=code)['population'] / 1000:.2g}K"

    break_labels = open_masked().locator("#legend li span").all_inner_texts()
    assert format_break("share2") in break_labels
    assert format_break("partial") not in break_labels


def test_score_is_incomplete_despite_a_census_total(open_masked):
    page = open_masked("colour=score")
    assert classify_fill(page, locate_unit(page, "counted")) == "hatched"
    assert sorted(get_ranked_names(page)) == ["Unit covered", "Unit share1", "Unit share2"]


def test_cells_without_counts_are_grey(open_masked):
    page = open_masked("layer=cells")
    assert classify_fill(page, locate_unit(page, "masked")) == "grey"
    assert classify_fill(page, locate_unit(page, "covered")) == "coloured"
    expect(page.locator("#legend")).to_contain_text("No estimate")


def test_tooltip_qualifies_each_kind_of_population(open_masked):
    page = open_masked()
    for code, expected_text in {
        "masked": "No estimate",
        "partial": re.compile(r"Incomplete: imagery covers 5\d%$"),
        "counted": re.compile(r"23,456 people, a census count[\d,]+ of its people cannot be located"),
        "share1": re.compile(r"\d0 people$"),
    }.items():
        page.mouse.move(*locate_unit(page, code))
        expect(page.locator("#tooltip")).to_contain_text(expected_text)


def test_incomplete_counts_are_not_described_as_an_estimate(open_masked):
    page = open_masked()
    for code, expected_text in {"masked": "No estimate", "partial": "the whole area is unknown"}.items():
        text = get_panel_text(page, code)
        assert expected_text in text
        assert not re.search("from imagery|on imagery|90% interval|census count|undefined|null|NaN", text)


def test_panel_reports_the_unlocated_population(open_masked, masked_service):
    page = open_masked()
    expect(page.locator(".warning")).to_be_visible()
    for text, rows in [
        (page.inner_text("#result"), masked_service.get_estimates(by="district")),
        (get_panel_text(page, "counted"), masked_service.get_estimates(municipality="counted")),
    ]:
        displayed_count = int(re.search(r"(\d+) of its people cannot be located", text.replace(",", ""))[1])
        assert displayed_count == approx(sum_property(rows, "population_unlocated"), rel=ROUNDING_TOLERANCE)
        assert "mean density" not in text
    assert "cannot be located" not in get_panel_text(page, "share1")


def test_census_count_is_distinguished_from_a_share(open_masked):
    page = open_masked()
    counted_text = get_panel_text(page, "counted")
    assert get_displayed_population(page) == 23_456
    assert "A census count" in counted_text and "prorated" in counted_text
    shared_text = get_panel_text(page, "share1")
    assert "Shared out from census totals" in shared_text and "A census count" not in shared_text


def test_labels_of_counts_are_not_listed_as_measures(open_masked):
    page = open_masked("municipality=counted")
    expect_title(page, "Unit counted")
    assert page.locator("#result dt").all_inner_texts() == ["Area", "Per km²", "Score"]
    assert not re.search("unlocated|census_count", page.locator("[name=colour]").inner_html())


def test_dropped_polygons_without_complete_counts_are_not_ranked(open_masked):
    page, codes = open_masked(), ["share1", "share2", "counted", "masked"]
    areas = build_collection([MASKED_UNITS[code][1] for code in codes], [{"name": code} for code in codes])
    drop_file(page, "areas.geojson", json.dumps(areas).encode())
    expect_title(page, "areas.geojson")
    expect(page.locator("#result")).to_contain_text("the whole area is unknown")
    assert sorted(get_ranked_names(page)) == ["share1", "share2"]


def test_invalid_fragment_reports_the_unknown_unit(open_demo):
    page = open_demo("municipality=nowhere&layer=x&colour=y&at=z&opacity=q", allowed_statuses=[404])
    expect(page.get_by_role("alert")).to_contain_text("nowhere")


def test_dropped_polygons_are_ranked(open_demo, demo_service, tmp_path):
    areas = build_collection(CIRCLES, [{"school": "Large"}, {"school": HTML_NAME}])
    page, expected_rows = open_demo(), demo_service.get_estimates(areas)
    # The curl command must quote this file name.
    (path := tmp_path / "it's $HOME.geojson").write_text(json.dumps(areas))
    drop_file(page, path.name, path.read_bytes())
    expect(page.locator(".ranking li")).to_have_count(2)
    assert_population(page, *expected_rows)
    assert run_copied_curl(page, tmp_path) == expected_rows
    assert [row["school"] for row in download_csv_rows(page)] == ["Large", HTML_NAME]
    page.get_by_role("button", name=HTML_NAME).click()
    expect_title(page, HTML_NAME)
    assert_population(page, expected_rows[1])


def test_dropped_points_use_the_radius_option(open_demo, demo_service):
    page, points = open_demo(), build_collection([circle.centroid for circle in CIRCLES])
    drop_file(page, "clinics.json", json.dumps(points).encode())
    page.get_by_label("Radius").fill("400")
    with page.expect_response(lambda response: "radius_m=400" in response.url):
        page.keyboard.press("Tab")
    assert_population(page, *demo_service.get_estimates(points, radius_m=400))


def test_file_picker_uploads_a_geotiff(open_demo, demo_service, scene_path):
    page = open_demo()
    page.locator("#file-input").set_input_files(scene_path)
    expect_title(page, scene_path.name)
    assert_population(page, demo_service.get_single_estimate(scene_path))
    expect(page.locator("#result")).to_contain_text("from imagery alone")


def test_dropped_png_requires_a_box(open_demo, demo_service):
    page, png = open_demo(), rasters.encode_image(rasters.warp_to_bbox(CITY_BBOX, 160))
    drop_file(page, "city.png", png)
    expect(page.get_by_role("alert")).to_contain_text("Draw its box first")
    page.goto(f"{demo_service.url}/#{CAMERA_FRAGMENT}&bbox={','.join(map(str, CITY_BBOX))}")
    expect_title(page, "Your box")
    drop_file(page, "city.png", png)
    expect_title(page, "city.png")
    assert_population(page, demo_service.get_single_estimate(png, "image/png", bbox=CITY_BBOX))


def test_unusable_geojson_reports_the_cause(open_demo):
    page = open_demo(allowed_statuses=[400])
    drop_file(page, "truncated.geojson", b'{"type": ')
    expect(page.get_by_role("alert")).to_contain_text("line 1 column")
    drop_file(page, "empty.geojson", json.dumps(build_collection([])).encode())
    expect(page.locator("#result")).to_contain_text("no features")


def test_search_works_by_keyboard(phone_page, demo_service):
    phone_page.keyboard.press("Tab")
    phone_page.keyboard.press("Tab")
    phone_page.keyboard.type("aguas comp")
    expect(phone_page.get_by_role("listbox").get_by_role("option")).to_have_count(1)
    phone_page.keyboard.press("Enter")
    expect_title(phone_page, "Águas Compridas")
    assert_population(phone_page, demo_service.get_single_estimate(municipality="032"))
    assert get_view_state(phone_page)["municipality"] == "032"


def test_drawing_works_by_keyboard(phone_page, demo_service):
    for key in ("Tab", "Tab", "Tab", "Enter", "Enter", "ArrowRight", "ArrowUp", "Enter"):
        phone_page.keyboard.press(key)
    expect_title(phone_page, "Your box")
    assert_population(phone_page, demo_service.get_single_estimate(bbox=get_view_state(phone_page)["bbox"]))


def test_map_is_usable_on_a_phone(phone_page, demo_service):
    assert phone_page.evaluate("document.documentElement.scrollWidth") == 360
    phone_page.touchscreen.tap(*project_to_screen(phone_page, LONGITUDE, LATITUDE))
    tapped_area = mapping(shapely.Point(LONGITUDE, LATITUDE).buffer(1e-5))
    expect_title(phone_page, demo_service.get_single_estimate(tapped_area, by="municipality")["name"])
    phone_page.get_by_role("button", name="Box").tap()
    for corner in [(-34.87, -7.99), (-34.85, -8.0)]:
        phone_page.touchscreen.tap(*project_to_screen(phone_page, *corner))
    expect_title(phone_page, "Your box")


def test_rejected_api_key_is_requested_again(unauthenticated_page):
    for expected_message, api_key in [("Ask whoever", "not-the-key"), ("not accepted", API_KEY)]:
        expect(unauthenticated_page.get_by_role("dialog")).to_contain_text(expected_message)
        submit_api_key(unauthenticated_page, api_key)
    wait_until_rendered(unauthenticated_page)


def test_unit_names_are_escaped(authenticated_page):
    page = authenticated_page
    assert sorted(page.locator(".ranking button > :first-child").all_inner_texts()) == [HTML_NAME, "=1+1", "Unit 021"]
    page.mouse.move(*project_to_screen(page, -34.885, -8.0))
    expect(page.locator("#tooltip b")).to_have_text(HTML_NAME)
    assert [row["name"] for row in download_csv_rows(page)] == [HTML_NAME, "'=1+1", "Unit 021"]
    select_unit(page, "<img", HTML_NAME)
    assert page.locator("img[src=x]").count() == 0


def test_compare_menu_shows_the_population_change(authenticated_page, private_service):
    page, expected = (
        authenticated_page,
        private_service.get_single_estimate(municipality="011", year=2020, compare=2010),
    )
    select_unit(page, "<img", HTML_NAME)
    page.get_by_label("Compare with").select_option("2010")
    expect(page.locator("#legend")).to_contain_text("Change in population")
    change_text = re.match(r"\+([\d,]+) against 2010", page.inner_text(".change"))[1]
    assert int(change_text.replace(",", "")) == approx(expected["population_change"], rel=ROUNDING_TOLERANCE)
    assert run_copied_curl(page, env={"SKYCENSUS_API_KEY": API_KEY}) == [expected]


def test_year_menu_switches_the_imagery(authenticated_page, private_service):
    select_unit(authenticated_page, "<img", HTML_NAME)
    with authenticated_page.expect_response(re.compile(r"/census/imagery/.*year=2010")):
        authenticated_page.locator("[name=year]").select_option("2010")
    assert_population(authenticated_page, private_service.get_single_estimate(municipality="011", year=2010))


def test_service_without_imagery_accepts_an_upload(browser, mean_model, scene_path):
    with start_service("--model", mean_model) as service, open_page(browser, service.url) as page:
        expect(page.locator("#result")).to_contain_text("no imagery of its own")
        drop_file(page, scene_path.name, scene_path.read_bytes())
        assert_population(page, service.get_single_estimate(scene_path))
        wait_until_rendered(page)


def test_only_status_429_is_retried_automatically(open_demo, demo_service, scene_path):
    page, statuses = open_demo(allowed_statuses=[429, 502]), iter([429, 502])
    expect_title(page, re.compile("^(?!Overview)"))
    page.route(re.compile("v1/estimates"), lambda route: route.fulfill(status=next(statuses), body="-"), times=2)
    drop_file(page, scene_path.name, scene_path.read_bytes())
    expect(page.get_by_role("alert")).to_contain_text("status 502")
    page.get_by_role("button", name="Try again").click()
    assert_population(page, demo_service.get_single_estimate(scene_path))


def test_documented_dashboard_example_works(browser, tmp_path):
    (example_html,) = re.findall(r"```html\n(.*?)```", (ROOT / "docs/dashboard.md").read_text(), re.DOTALL)
    with FileServer(tmp_path).run_in_background() as server, start_service("--cors-origin", server.url) as service:
        (tmp_path / "index.html").write_text(example_html.replace("http://127.0.0.1:8080", service.url))
        allowed_urls = [server.url, service.url]
        with open_page(browser, f"{server.url}/index.html", allowed_urls=allowed_urls, allowed_statuses=[404]) as page:
            expect(page.locator("#total")).to_contain_text("people in view")
            page.wait_for_load_state("networkidle")
            # The example's highest class is a saturated red, which does not occur in the imagery.
            red, green, _ = np.moveaxis(capture_map_pixels(page), -1, 0)
            assert ((red > 180) & (green < 130)).mean() > 0.01
            page.mouse.click(450, 300)
            popup_text = page.locator(".maplibregl-popup-content").inner_text()
        name, population_text = re.match(r"(.+): ([\d,]+) people", popup_text).groups()
        (expected,) = [row for row in service.get_estimates(by="municipality") if row["name"] == name]
        assert int(population_text.replace(",", "")) == round(expected["population"])


def test_cross_origin_requests_are_rejected(browser, tmp_path):
    (tmp_path / "index.html").write_text("<!doctype html>")
    with (
        FileServer(tmp_path).run_in_background() as server,
        start_service() as service,
        browser.new_context() as context,
    ):
        page = context.new_page()
        page.goto(f"{server.url}/index.html")
        page.evaluate(
            """(url) => Promise.allSettled([
                fetch(url),
                fetch(url, { mode: "no-cors", method: "POST", body: "{}" }),
                Object.assign(new Image(), { src: url }).decode(),
            ])""",
            f"{service.url}/v1/estimates?district=01",
        )
        assert get_metric(service, "requests_total", route="/v1/estimates") == 3
        assert get_metric(service, "requests_total", status="403") == 3


def test_content_security_policy_allows_no_other_origin(demo_service):
    policy = demo_service.http.get("/", headers={"Accept": "text/html"}).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|\*|http", policy)


def test_binary_embeds_only_the_map_assets(demo_service):
    paths = [path for path in (ROOT / "map").iterdir() if path.suffix in (".js", ".css", ".svg")]
    for path in {*paths, ROOT / "map/vendor/LICENSE.txt"} - {ROOT / "map/eslint.config.js"}:
        response = demo_service.http.get(f"/{path.relative_to(ROOT)}")
        assert response.content == path.read_bytes(), path
        assert (
            demo_service.http.get(response.url, headers={"If-None-Match": response.headers["etag"]}).status_code == 304
        )
    for name in ("package.json", "eslint.config.js"):
        assert demo_service.http.get(f"/map/{name}").status_code == 404
