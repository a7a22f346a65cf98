"""Parsing of totals files in the layouts that statistics offices and spreadsheets produce."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from support.census import estimate_units
from support.service import AGE_GROUPS, get_error_message

HEADER = "code,name,population,age_0_14,age_15_64,age_65_plus"
BASELINE_CSV = f"{HEADER}\n01,São Bento,120000,24000,78000,18000\n02,Sul,5000,1000,3000,1000\n"
EXPECTED_COUNTS = {"01": [120000, 24000, 78000, 18000], "02": [5000, 1000, 3000, 1000]}


def estimate_counts(*arguments):
    rows, log = estimate_units(*arguments, by="district")
    return (
        {code: [round(row[name], 3) for name in ("population", *AGE_GROUPS)] for code, row in rows.items()},
        rows,
        log,
    )


def build_age_band_csv(names, upper_ages):
    """Returns a CSV with one column per age band. Each age group is split evenly among its bands."""
    groups = [0 if upper_age <= 15 else 1 if upper_age <= 65 else 2 for upper_age in upper_ages]
    lines = [",".join(["code", "name", "population", *names])]
    for (code, (population, *ages)), name in zip(EXPECTED_COUNTS.items(), ["São Bento", "Sul"], strict=True):
        cells = [f"{ages[group] / groups.count(group):.6f}" for group in groups]
        lines.append(",".join([code, name, str(population), *cells]))
    return "\n".join(lines)


FIVE_YEAR_BOUNDS = range(5, 90, 5)
BY_SEX_CSV = """Table 3. Residents by sex and age
,,Male,,,,Total,,,
code,name,population,0-14,15-64,65+,population,0-14,15-64,65+
01,São Bento,60000,100,59800,100,120000,24000,78000,18000
02,Sul,2000,500,1000,500,5000,1000,3000,1000
"""
CSV_VARIANTS = {
    "byte-order mark and CRLF": "\ufeff" + BASELINE_CSV.replace("\n", "\r\n"),
    "Excel's Unicode text": BASELINE_CSV.replace(",", "\t").encode("utf-16"),
    "semicolons": BASELINE_CSV.replace(",", ";"),
    "a title and empty rows": "Population,2010\n,,\n\n" + BASELINE_CSV.replace("\n02", "\n,,,,,\n02") + "\n\n",
    "other spellings of the header": BASELINE_CSV.replace(HEADER, " Code ,NAME,Population,Age 0-14,Age 15-64,Age 65+"),
    "ages in words": BASELINE_CSV.replace("age_0_14,age_15_64,age_65_plus", "Under 15,15 to 64 years,65 and over"),
    "thousands separators": BASELINE_CSV.replace("120000", '"120,000"').replace("78000", "78 000"),
    "codes as formulas": BASELINE_CSV.replace("\n01", '\n="01"'),
    "totals rows and a footnote": BASELINE_CSV.replace("\n02", "\nSubtotal,,120000,1,1,119998\n02")
    + "Subtotal,,5000,1000,3000,1000\n,Total,125000,25000,81000,19000\nSource: the census, in May, by post\n",
    "a row of units": BASELINE_CSV.replace(HEADER, HEADER + "\n,,people,people,people,people"),
    "a repeated header": BASELINE_CSV.replace("\n02", f"\n{HEADER}\n02"),
    "a merged cell over the ages": BASELINE_CSV.replace(HEADER, "code,name,population,Age,,\n,,,0-14,15-64,65+"),
    "each sex and their total": BY_SEX_CSV,
    "five-year ages": build_age_band_csv(
        [*(f"{upper_age - 5}-{upper_age - 1}" for upper_age in FIVE_YEAR_BOUNDS), "85+"], [*FIVE_YEAR_BOUNDS, 200]
    ),
    "single years": build_age_band_csv([*(f"Age {age}" for age in range(90)), "90+"], [*range(1, 91), 200]),
    "ages beside their subtotals": BASELINE_CSV.replace("plus", "plus,0-4,75+").replace("000\n", "000,7,9\n"),
}


@pytest.mark.parametrize("name", CSV_VARIANTS)
def test_csv_variant_is_parsed_without_warnings(build_flags, name):
    actual, rows, log = estimate_counts(*build_flags(CSV_VARIANTS[name]))
    assert (actual, rows["01"]["name"]) == (EXPECTED_COUNTS, "São Bento")
    assert "WARN" not in log


@pytest.mark.parametrize(("code", "expected_warning"), [("1", "1 as 01"), ("1.0", "1.0 as 01"), ("R01", "R01 as 01")])
def test_reformatted_code_is_matched_with_a_warning(build_flags, code, expected_warning):
    actual, _, log = estimate_counts(*build_flags(BASELINE_CSV.replace("\n01", f"\n{code}")))
    assert actual == EXPECTED_COUNTS
    assert expected_warning in log


def test_undeclared_encoding_loses_only_names(build_flags):
    actual, rows, log = estimate_counts(*build_flags(BASELINE_CSV.encode("latin-1")))
    assert (actual, rows["01"]["name"]) == (EXPECTED_COUNTS, None)
    assert "--encoding" in log and ": 01" in log
    _, rows, _ = estimate_counts(*build_flags(BASELINE_CSV.encode("latin-1")), "--encoding", "latin-1")
    assert rows["01"]["name"] == "São Bento"


def test_thousands_flag_resolves_ambiguous_numbers(build_flags):
    german_flags = build_flags("code;population\n01;120.000\n02;5,125\n")
    assert "--thousands ." in get_error_message("estimate", "--by", "district", *german_flags)
    assert [actual[0] for actual in estimate_counts(*german_flags, "--thousands", ".")[0].values()] == [120000, 5.125]


JAPANESE_CSV = """SSDSE-A,Municipality,A1101,A110101,A1301,A1302,A1303,C2208
,年度,2020,2020,2020,2020,2020,2021
地域コード,市区町村,総人口,総人口（男）,15歳未満人口,15～64歳人口,65歳以上人口,従業者数
R01,髙浜市,120000,1,24000,78000,18000,900
R02,南町,5000,1,1000,3000,1000,80
""".encode("cp932")  # noqa: RUF001


@pytest.mark.parametrize(
    "columns",
    [
        'code = "地域コード", name = "市区町村", population = "総人口", jobs = "従業者数"',
        'code = "SSDSE-A", name = "Municipality", population = "A1101", jobs = "C2208"',
        'code = "地域コード", name = "市区町村", population = "A1101", jobs = "C2208"',
    ],
)
def test_column_is_matched_in_any_header_row(build_flags, tmp_path, columns):
    (tmp_path / "japan.csv").write_bytes(JAPANESE_CSV)
    config = f'[[totals]]\npath = "japan.csv"\ncolumns = {{ {columns} }}\n'
    actual, rows, _ = estimate_counts(*build_flags(None, config=config + 'encoding = "cp932"'), "--year", 2020)
    assert (actual, rows["01"]["name"], rows["01"]["jobs"]) == (EXPECTED_COUNTS, "髙浜市", approx(900))


def test_header_in_an_undeclared_encoding_is_rejected(build_flags):
    message = get_error_message(
        "estimate", "--by", "district", *build_flags(JAPANESE_CSV, config='totals_columns.code = "地域コード"')
    )
    assert "encoding" in message


def test_column_list_in_the_config_is_summed(build_flags):
    totals = "id,men,women,a,b,c,d\n01,70000,50000,20000,4000,78000,18000\n02,2000,3000,1000,-,3000,1000\n"
    config = '[totals_columns]\ncode = "id"\npopulation = ["men", "women"]\n'
    config += 'age_0_14 = ["a", "b"]\nage_15_64 = "c"\nage_65_plus = "d"'
    assert estimate_counts(*build_flags(totals, config=config))[0] == EXPECTED_COUNTS


@pytest.mark.parametrize(("header", "expected_message"), [("0-17,18-64,65+", "age 0"), ("0-14,Oct-14,65+", "age 15")])
def test_incompatible_age_bands_log_a_warning(build_flags, header, expected_message):
    rows, log = estimate_units(
        *build_flags(BASELINE_CSV.replace("age_0_14,age_15_64,age_65_plus", header)), by="district"
    )
    assert expected_message in log
    assert (rows["01"]["population"], rows["01"]["age_basis"]) == (approx(120000), "model")


def write_workbook(path, **sheets):
    """Writes numeric text as number cells, as a spreadsheet does on entry, so the codes lose their leading zeros."""
    workbook_file = openpyxl.Workbook()
    workbook_file.active.append(["Read the notes, then the table"])
    for name, text in sheets.items():
        sheet = workbook_file.create_sheet(name)
        for row in csv.reader(io.StringIO(text)):
            sheet.append([None, *(float(cell) if cell.replace(".", "").isdigit() else cell or None for cell in row)])
    workbook_file.save(path)
    return path


@pytest.mark.parametrize("name", ["each sex and their total", "five-year ages", "a merged cell over the ages"])
def test_workbook_matches_the_equivalent_csv(build_flags, tmp_path, name):
    actual, rows, _ = estimate_counts(
        *build_flags(None), "--totals", write_workbook(tmp_path / "totals.xlsx", Table="\n\n" + CSV_VARIANTS[name])
    )
    assert (actual, rows["01"]["name"]) == (EXPECTED_COUNTS, "São Bento")


def test_workbook_with_several_tables_requires_a_sheet_name(build_flags, tmp_path):
    path = write_workbook(
        tmp_path / "a.xlsx", Old=BASELINE_CSV, New="code,population\n01,120.125\n", Bad="\ncode,population\n1,x1"
    )
    command = ["estimate", "--by", "district", *build_flags(None), "--totals"]
    assert "(Old, New, Bad); add #Old" in get_error_message(*command, path)
    assert "Sheet, Old, New, Bad" in get_error_message(*command, f"{path}#Newer")
    assert 'line 3, column population: "x1"' in get_error_message(*command, f"{path}#Bad")
    assert estimate_counts(*build_flags(None), "--totals", f"{path}#New")[0]["01"][0] == 120.125
    path.write_bytes(path.read_bytes()[:500])
    assert "workbook" in get_error_message(*command, path)


@pytest.mark.parametrize(
    ("totals", "expected_message"),
    [
        ("code;population\n01;120.000\n", 'line 2, column population: "120.000" is ambiguous'),
        ("code,population\n01,120,000\n", "line 2 has more cells"),
        ("code,population\n01,many\n", '"many" is not a count'),
        ("code,population\n01,-5\n", '"-5" is not a count'),
        ("code,people\n01,5\n", "code, population"),
        ("code,population\n01,5\n01,6\n", "line 3 of totals.csv"),
        ("code,population\n01,5\n1,6\n", "different total"),
        ("code,population\n", "no rows"),
        ("code,population\n01,\n", "none of its rows has both"),
        ("code,population,year\n01,5,last\n", '"last" is not a year'),
        ("code,Population,\n,Male,Female\n01,5,6\n", "(Population Male, Population Female)"),
    ],
)
def test_invalid_totals_fail_startup(build_flags, totals, expected_message):
    assert expected_message in get_error_message("serve", "--port", 0, *build_flags(totals))


@settings(max_examples=15)
@given(
    population=st.integers(1, 10**9),
    delimiter=st.sampled_from(",;\t|"),
    thousands_separator=st.sampled_from(["", ",", ".", " ", "'", "\u202f"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    column_order=st.permutations(range(3)),
)
def test_count_round_trips_through_any_csv_dialect(
    build_flags, population, delimiter, thousands_separator, quoting, column_order
):
    text = io.StringIO()
    rows = [("code", "population", "note"), ("01", f"{population:,}".replace(",", thousands_separator), "a, b; c")]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(
        [row[index] for index in column_order] for row in rows
    )
    separator_flags = ["--thousands", thousands_separator] if thousands_separator in (",", ".") else []
    actual = estimate_units(*build_flags(text.getvalue()), *separator_flags, by="district")[0]["01"]["population"]
    assert actual == approx(population)
