// Plain-language descriptions of an estimate row, for planners: its name, coverage, basis and change.

import { MIN_COVERAGE, countUnlocated, hasPartialValue, isPartlyCounted } from "./coverage.js";
import { formatChange, formatInteger, formatRounded } from "./measures.js";

/** @typedef {import("./api.js").Row} Row */

/**
 * Returns the `name` of `row`. An uploaded feature falls back to a property with a name-like key, then to any string.
 * @param {Row} row
 */
export function getDisplayName(row) {
  const nameKey = Object.keys(row).find((key) => /name|title|label/i.test(key) && row[key] != null);
  const stringKey = Object.keys(row).find((key) => typeof row[key] === "string" && !key.endsWith("basis"));
  return String(row.name ?? row[nameKey ?? stringKey ?? "code"] ?? "Unnamed area");
}

/** Rounds down, so that a coverage below `MIN_COVERAGE` is not displayed as equal to it. @param {number} coverage */
const formatCoverage = (coverage) => `${coverage < 0.01 ? "under 1" : Math.floor(coverage * 100)}%`;

/**
 * Describes the value of `measure` in `row`, for the tooltip.
 * @param {Row} row
 * @param {import("./measures.js").Measure} measure
 */
export function describeValue(row, measure) {
  const value = row[measure.id];
  if (value == null) return "No estimate";
  if (hasPartialValue(row, measure)) return `Incomplete: imagery covers ${formatCoverage(row.coverage)}`;
  if (measure.id === "population" && row.is_census_count) return `${formatInteger(value)} people, a census count`;
  return `${measure.formatValue(value)} ${measure.unit}`;
}

/** @param {Row} row */
export function describeUnlocated(row) {
  const unlocatedCount = countUnlocated(row);
  if (unlocatedCount < 1) return null;
  if (unlocatedCount >= Math.round(row.population)) return "None of its people can be located.";
  // Rounding must not make the part equal to or larger than the population.
  const formatCount = unlocatedCount > 0.99 * row.population ? formatInteger : formatRounded;
  return `${formatCount(unlocatedCount)} of its people cannot be located.`;
}

/** Describes how the counts of `row` treat its no-data area. @param {Row} row */
function describeNoDataArea(row) {
  if (row.population == null || row.is_census_count || countUnlocated(row) > 0) return null;
  if (row.basis === "imagery") return "People in the rest are not counted.";
  if (isPartlyCounted(row)) return "People in the rest are missing from these counts.";
  if (row.coverage === 0) return "It is given the mean density of its census unit.";
  if (row.basis === "census") return "The rest is given the mean density of its census unit.";
  return "People in the rest may not be counted.";
}

/** @param {Row} row */
export function describeCoverage(row) {
  if (row.coverage >= 0.995) return "Imagery covers all of this area.";
  const coverageText =
    row.coverage > 0
      ? `Imagery covers ${formatCoverage(row.coverage)} of this area.`
      : "There is no usable imagery of this area.";
  return [coverageText, describeNoDataArea(row)].filter(Boolean).join(" ");
}

/**
 * @param {Row} row
 * @param {number | null} censusYear
 */
export function describeBasis(row, censusYear) {
  if (row.basis == null) return null;
  const totalsLabel = `${censusYear ?? "the"} census totals`;
  if (row.is_census_count) return `The population is taken from ${totalsLabel}.`;
  if (isPartlyCounted(row)) {
    return `The covered part ${row.basis === "imagery" ? "has no census total" : `is adjusted to ${totalsLabel}`}.`;
  }
  const locationText = row.coverage < MIN_COVERAGE ? "" : " Imagery says where those people live.";
  return {
    census: `Counts are scaled to ${totalsLabel}.${locationText}`,
    mixed: `Counts rest partly on ${totalsLabel}, and partly on imagery alone.`,
    imagery: "Counts are estimated from imagery alone, with no census total to hold them to.",
  }[String(row.basis)];
}

/** @param {Row} row */
export function describeAgeBasis({ age_basis, coverage }) {
  return (
    {
      census: "Ages are the census's own counts.",
      prorated: "Ages are the census's shares, prorated because its age groups do not add up to its population.",
      model:
        coverage < MIN_COVERAGE ? "Ages are modelled only where there is imagery." : "Ages are estimated from imagery.",
      district: "Ages repeat the shares of the census unit around it, and show no local difference.",
      mixed: "The source of the ages differs between the areas.",
    }[String(age_basis)] ?? "Ages are not known here."
  );
}

/** @param {Row} row */
export function describeChange(row) {
  const { change_detectable, population_change_low: low, population_change_high: high } = row;
  if (low == null || high == null) return "This change has no interval, so it may not be real.";
  if (row.is_census_count && high - low < 0.5) return "The census counted this change.";
  const intervalText = `90% interval: ${formatChange(low)} to ${formatChange(high)}.`;
  return `${intervalText} ${change_detectable ? "That is a real change." : "That is too small to tell from none."}`;
}
