"""GDAL and QGIS as clients of the service, and imagery with global extent."""

import json
import os
import re
import subprocess

import numpy as np
from rasterio.transform import from_origin

from . import rasters
from .bundles import build_layer, write_bundle
from .service import ROOT

#: The Python interpreter that the system's QGIS was built for.
QGIS_PYTHON = os.environ.get("QGIS_PYTHON", "/usr/bin/python3")
QGIS_PROLOGUE = """
from qgis.core import *
application = QgsApplication([], False)
application.initQgis()
"""
# QGIS often crashes during interpreter shutdown.
QGIS_EPILOGUE = "\nimport os, sys; sys.stdout.flush(); os._exit(0)"


def run_command(*arguments, cwd=None, env=None):
    """Returns the stdout of a program that must succeed. Proxy variables are unset so that it can reach the service."""
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    arguments = list(map(str, arguments))
    result = subprocess.run(
        arguments, cwd=cwd, env=inherited | (env or {}), capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0 and "ERROR" not in result.stderr, result.stdout + result.stderr
    return result.stdout


def read_features(source, *options):
    """Returns the GeoJSON features that ogr2ogr reads from `source`."""
    return json.loads(run_command("ogr2ogr", "-f", "GeoJSON", "/vsistdout/", source, *options))["features"]


def read_field_types(source, name):
    return dict(re.findall(r"^(\w+): (\w+)\S* \(", run_command("ogrinfo", "-so", source, name), re.MULTILINE))


def run_qgis_script(script, directory):
    """Returns the stdout of `script`, run in headless QGIS with its settings in `directory`."""
    env = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(directory), "XDG_RUNTIME_DIR": str(directory)}
    return run_command(QGIS_PYTHON, "-c", QGIS_PROLOGUE + script + QGIS_EPILOGUE, cwd=directory, env=env)


def read_doc_examples(page, language, service):
    """Returns the `language` code blocks of docs/`page`, with the URL of `service` substituted."""
    code_blocks = re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL
    )
    assert code_blocks
    return [block.replace("http://127.0.0.1:8080", service.url) for block in code_blocks]


def build_global_flags(directory):
    """Returns flags for uniform grey global imagery in blocks of 3.84 km, far too many to compute in full."""
    pixels = np.full((3, 180, 360), 128, "u1")
    image_path = rasters.write_geotiff(directory / "world.tif", pixels, from_origin(-180, 90, 1, 1), "EPSG:4326")
    return (
        "--imagery",
        f"day={image_path}",
        "--model",
        write_bundle(directory, layers=[build_layer(coarsest_pixel_m=200_000)]),
    )
