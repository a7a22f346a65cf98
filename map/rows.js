// Aggregation of estimate rows, for the overview and for files with several features.

import { computeCountedKm2 } from "./coverage.js";

/** @typedef {import("./api.js").Row} Row */

/** Labels by the suffix of the `age_` and `share_` properties. */
export const AGE_GROUP_LABELS = { "0_14": "0–14", "15_64": "15–64", "65_plus": "65+" };

/** @type {(rows: Row[], getValue: (row: Row) => number) => number} */
const sumBy = (rows, getValue) => rows.reduce((sum, row) => sum + getValue(row), 0);

/**
 * Sums `rows` into one row. Intervals are not additive, so the result has none. Its `age_basis` is "mixed" if those of
 * `rows` differ.
 * @param {Row[]} rows
 * @returns {Row}
 */
export function sumRows(rows) {
  const estimatedRows = rows.filter((row) => row.population != null);
  const sumProperty = (/** @type {string} */ name) =>
    estimatedRows.length && estimatedRows.every((row) => row[name] != null)
      ? sumBy(estimatedRows, (row) => row[name])
      : null;
  const getCommonValue = (/** @type {string} */ name) =>
    estimatedRows.every((row) => row[name] === estimatedRows[0][name]) ? estimatedRows[0]?.[name] : null;
  const population = sumProperty("population");
  const areaKm2 = sumBy(rows, (row) => row.area_km2);
  /** @type {Row} */
  const totalRow = {
    population,
    population_unlocated: sumBy(rows, (row) => row.population_unlocated ?? 0),
    is_census_count: rows.length > 0 && rows.every((row) => row.is_census_count),
    area_km2: areaKm2,
    density_km2: population && population / sumBy(rows, computeCountedKm2),
    jobs: sumProperty("jobs"),
    coverage: sumBy(rows, (row) => row.coverage * row.area_km2) / areaKm2 || 0,
    basis: population === null ? null : (getCommonValue("basis") ?? "mixed"),
    age_basis: sumProperty("age_0_14") === null ? null : (getCommonValue("age_basis") ?? "mixed"),
  };
  for (const ageGroup of Object.keys(AGE_GROUP_LABELS)) {
    const count = sumProperty(`age_${ageGroup}`);
    totalRow[`age_${ageGroup}`] = count;
    totalRow[`share_${ageGroup}`] = count !== null && population ? count / population : null;
  }
  return totalRow;
}
