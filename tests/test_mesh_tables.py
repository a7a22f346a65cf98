"""e-Stat mesh tables in their published format. `validate` parses them as the trainer does, and prints the counts."""

import re

import pytest

from support import rasters
from support.service import get_error_message, run_cli

HEADER = (
    "KEY_CODE,HTKSYORI,HTKSAKI,GASSAN,T001101001,T001101002,T001101004,T001101010,T001101019\r\n"
    ",,,,　人口（総数）,　人口（総数）　男,　０～１４歳人口　総数,　１５～６４歳人口　総数,　６５歳以上人口　総数\r\n"  # noqa: RUF001
)
TOKYO_ROWS = ["533935991,1,,533935982,90,40,20,50,30", "533935982,2,533935991,,10,4,*,*,*", "533935971,0,,,7,3,1,4,2"]
KANAGAWA_ROWS = ["533935971,0,,,5,3,1,2,2"]


def encode_table(*rows):
    return (HEADER + "".join(f"{row}\r\n" for row in rows)).encode("cp932")


@pytest.fixture
def validate_arguments(tmp_path, mean_model):
    scene_path = rasters.write_geotiff(tmp_path / "tokyo.tif", **rasters.georeference_at(139.68, 35.7))
    return ["validate", "--model", mean_model, "--imagery", f"day={scene_path}", "--truth"]


def get_truth_counts(*command):
    result = run_cli(*command)
    assert result.returncode == 0, result.stderr
    return {code: int(population) for code, population in re.findall(r"^(\d{8}) +(\d+)", result.stdout, re.MULTILINE)}


def test_estat_table_matches_the_equivalent_tidy_csv(validate_arguments, tmp_path):
    (tmp_path / "tblT001101H13.txt").write_bytes(encode_table(*TOKYO_ROWS))
    tidy_csv = "mesh,population,0-14,15-64,65+\n533935971,7,1,4,2\n533935982,10,2,5,3\n533935991,90,18,45,27\n"
    (tmp_path / "tidy.csv").write_text(tidy_csv)
    expected = {"53393597": 7, "53393598": 10, "53393599": 90}
    assert get_truth_counts(*validate_arguments, tmp_path / "tblT001101H13.txt") == expected
    expected = run_cli(*validate_arguments, tmp_path / "tidy.csv").stdout
    assert run_cli(*validate_arguments, tmp_path / "tblT001101H13.txt").stdout == expected


def test_mesh_cell_in_two_prefectures_is_summed(validate_arguments, tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables" / "13.txt").write_bytes(encode_table(*TOKYO_ROWS))
    (tmp_path / "tables" / "14.txt").write_bytes(encode_table(*KANAGAWA_ROWS))
    (tmp_path / "joined.txt").write_bytes(encode_table(*TOKYO_ROWS) + encode_table(*KANAGAWA_ROWS))
    for path in ("tables", "joined.txt"):
        expected = {"53393597": 12, "53393598": 10, "53393599": 90}
        assert get_truth_counts(*validate_arguments, tmp_path / path) == expected


@pytest.mark.parametrize(
    ("row", "expected_message"), [("5339359,0,,,1,1,1,0,0", "5339359"), ("533935981,2,,,1,1,*,*,*", "HTKSAKI")]
)
def test_invalid_row_is_rejected_with_its_line_number(validate_arguments, tmp_path, row, expected_message):
    (tmp_path / "a.txt").write_bytes(encode_table(*TOKYO_ROWS, row))
    message = get_error_message(*validate_arguments, tmp_path / "a.txt")
    assert "line 6" in message
    assert expected_message in message
