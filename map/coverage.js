// Detects rows whose values describe only a part of their area. They cannot be compared with other rows, so they are
// hatched, and excluded from class breaks and rankings. Each predicate has an equivalent MapLibre expression.

/**
 * @typedef {import("./api.js").Row} Row a null property is absent if the row comes from a vector tile
 * @typedef {import("./measures.js").Measure} Measure
 */

/** The service's threshold for treating an area as covered. */
export const MIN_COVERAGE = 0.95;

/** Returns the area that the counts of `row` describe, which is the denominator of its density. @param {Row} row */
export function computeCountedKm2({ population, density_km2: density, area_km2: areaKm2, coverage, basis }) {
  if (population == null) return 0;
  return density > 0 ? population / density : areaKm2 * (basis === "census" ? 1 : coverage);
}

/**
 * Returns whether `row` has counts for only a part of its area. A null `population_high` alone does not show that,
 * because an uncalibrated model has no intervals.
 * @param {Row} row
 */
export const isPartlyCounted = (row) =>
  row.population != null &&
  row.coverage < MIN_COVERAGE &&
  row.population_high == null &&
  !row.is_census_count &&
  computeCountedKm2(row) < MIN_COVERAGE * row.area_km2;

/**
 * Returns whether the value of `measure` describes only a part of `row`. No census total completes a score.
 * @type {(row: Row, measure: Measure) => boolean}
 */
export const hasPartialValue = (row, { id }) =>
  row[id] != null && (id === "score" ? row.coverage < MIN_COVERAGE : isPartlyCounted(row));

/** @type {(row: Row, measure: Measure) => boolean} */
export const hasCompleteValue = (row, measure) => row[measure.id] != null && !hasPartialValue(row, measure);

/** Returns the number of people in `row` that cannot be located, rounded. @param {Row} row */
export const countUnlocated = (row) => Math.round(row.population_unlocated ?? 0);

/** @type {(name: string) => any} */
const buildNumberExpression = (name) => ["to-number", ["get", name]];

/**
 * The expression for `hasPartialValue`.
 * @param {Measure} measure
 * @returns {import("maplibre-gl").ExpressionSpecification}
 */
export function buildPartialValueExpression({ id }) {
  const [population, density, areaKm2, coverage] = ["population", "density_km2", "area_km2", "coverage"].map(
    buildNumberExpression,
  );
  const isCountedAreaPartial = [
    "case",
    [">", density, 0],
    ["<", ["/", population, density], ["*", MIN_COVERAGE, areaKm2]],
    ["!=", ["get", "basis"], "census"],
  ];
  /** @type {any[]} */
  const countConditions = [
    ["==", ["get", "population_high"], null],
    ["!=", ["get", "is_census_count"], true],
    isCountedAreaPartial,
  ];
  return ["all", ["!=", ["get", id], null], ["<", coverage, MIN_COVERAGE], ...(id === "score" ? [] : countConditions)];
}
