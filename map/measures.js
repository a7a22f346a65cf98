// The measures that the choropleth can show, their number formats, and their classification into colour classes.

import { buildPartialValueExpression } from "./coverage.js";

/**
 * @typedef {(value: number) => string} Formatter
 *
 * @typedef {object} Measure
 * @property {string} id the name of the feature property
 * @property {string} label
 * @property {string} unit
 * @property {string[]} colorRamp
 * @property {Formatter} formatValue
 * @property {Formatter} formatBreak a shorter format, for class breaks in the legend
 *
 * @typedef {{breaks: number[], colors: string[]}} ColorScale `colors` has one more element than `breaks`
 */

/** @param {Intl.NumberFormatOptions} options */
const createFormatter = (options) => new Intl.NumberFormat("en", options).format;

export const formatInteger = createFormatter({ maximumFractionDigits: 0 });
export const formatSignificant = createFormatter({ maximumSignificantDigits: 3 });
export const formatPercent = createFormatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
const formatShortPercent = createFormatter({ style: "percent", maximumFractionDigits: 1 });
const formatCompact = createFormatter({ notation: "compact", maximumSignificantDigits: 2 });

/**
 * Formats an estimate as an integer with three significant digits, the most that are meaningful. Adding 0 turns -0
 * into 0.
 * @type {Formatter}
 */
export const formatRounded = (value) => formatSignificant(Math.round(value) + 0);

/** @type {(formatMagnitude: Formatter) => Formatter} */
const createSignedFormatter = (formatMagnitude) => (value) => {
  const magnitude = formatMagnitude(Math.abs(value));
  return (magnitude === "0" ? "" : value < 0 ? "−" : "+") + magnitude;
};

export const formatChange = createSignedFormatter(formatRounded);

const COUNT_RAMP = ["#fff6cf", "#fde28a", "#fcc45c", "#f9a242", "#ef7230", "#d7402b", "#98152f"];
const SHARE_RAMP = ["#fef0ec", "#fbd0cb", "#f8a6b8", "#ee73a5", "#d0409a", "#9f1c85", "#621070"];
const DIVERGING_RAMP = ["#b3461a", "#e88b45", "#fbd3a6", "#e9e9e6", "#b5dbe3", "#5aa7c6", "#1f64a0"];
export const NO_DATA_COLOR = "#8793a0";
export const HATCH_COLOR = "#dfe4e9";
export const NO_CHANGE_COLOR = DIVERGING_RAMP[3];

const COUNT_STYLE = { colorRamp: COUNT_RAMP, formatValue: formatRounded, formatBreak: formatCompact };
const SHARE_STYLE = { colorRamp: SHARE_RAMP, formatValue: formatPercent, formatBreak: formatShortPercent };

/** @type {Measure[]} */
export const MEASURES = [
  { id: "density_km2", label: "Density", unit: "people per km²", ...COUNT_STYLE },
  { id: "population", label: "Population", unit: "people", ...COUNT_STYLE },
  { id: "score", label: "Score", unit: "before census scaling", ...COUNT_STYLE },
  { id: "jobs", label: "Jobs", unit: "people who work there", ...COUNT_STYLE },
  { id: "share_65_plus", label: "Share aged 65+", unit: "of residents", ...SHARE_STYLE },
  { id: "share_0_14", label: "Share aged 0–14", unit: "of residents", ...SHARE_STYLE },
];

/** @type {Measure} */
export const CHANGE_MEASURE = {
  id: "population_change",
  label: "Change in population",
  unit: "people",
  colorRamp: DIVERGING_RAMP,
  formatValue: formatChange,
  formatBreak: createSignedFormatter(formatCompact),
};

/** The upper classes are narrower, so that the darkest colour highlights only a few features. */
const BREAK_QUANTILES = [0.14, 0.32, 0.52, 0.7, 0.85, 0.96];

/**
 * Computes class breaks at quantiles of `values`, rounded to two significant digits. For `CHANGE_MEASURE` the breaks
 * are symmetric about zero.
 * @param {Measure} measure
 * @param {number[]} values
 * @returns {ColorScale}
 */
export function classifyValues(measure, values) {
  const sortedValues = Float64Array.from(values, measure === CHANGE_MEASURE ? Math.abs : Number).sort();
  const getQuantile = (/** @type {number} */ fraction) =>
    Number(sortedValues[Math.floor(fraction * sortedValues.length)]?.toPrecision(2));
  if (measure === CHANGE_MEASURE) {
    const magnitudes = [...new Set([0, getQuantile(0.5), getQuantile(0.85)])].filter((value) => value >= 0);
    const negativeBreaks = magnitudes.slice(1).map((value) => -value);
    const colors = [
      ...DIVERGING_RAMP.slice(3 - magnitudes.length, 3),
      ...DIVERGING_RAMP.slice(4, 4 + magnitudes.length),
    ];
    return { breaks: [...negativeBreaks.toReversed(), ...magnitudes], colors };
  }
  const [minimum, maximum] = [sortedValues[0], sortedValues[sortedValues.length - 1]];
  const quantiles = new Set(BREAK_QUANTILES.map(getQuantile));
  const breaks = [...quantiles].filter((value) => value > minimum * (1 + 1e-4) && value < maximum);
  const lastIndex = measure.colorRamp.length - 1;
  const getClassColor = (/** @type {number} */ index) =>
    measure.colorRamp[Math.round(breaks.length ? (index * lastIndex) / breaks.length : lastIndex / 2)];
  return { breaks, colors: [...breaks, maximum].map((_, index) => getClassColor(index)) };
}

/**
 * @param {Measure} measure
 * @param {ColorScale} colorScale
 * @returns {import("maplibre-gl").ExpressionSpecification}
 */
export function buildColorExpression(measure, { breaks, colors }) {
  const { id } = measure;
  const stops = breaks.flatMap((value, index) => [value, colors[index + 1]]);
  /** @type {any} */
  const classColor = stops.length ? ["step", ["to-number", ["get", id]], colors[0], ...stops] : colors[0];
  /** @type {any} */
  const isUndetectable = id === CHANGE_MEASURE.id && ["!=", ["get", "change_detectable"], true];
  /** @type {any} */
  const isIncomplete = ["any", ["==", ["get", id], null], buildPartialValueExpression(measure)];
  return ["case", isIncomplete, NO_DATA_COLOR, isUndetectable, NO_CHANGE_COLOR, classColor];
}
