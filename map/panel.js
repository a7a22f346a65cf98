// Renders the side panel: an estimate, a ranking, or a status or error message.

import { hasCompleteValue, isPartlyCounted } from "./coverage.js";
import {
  describeAgeBasis,
  describeBasis,
  describeChange,
  describeCoverage,
  describeUnlocated,
  getDisplayName,
} from "./descriptions.js";
import { createElement, formatError, getElement, setChildren } from "./dom.js";
import {
  CHANGE_MEASURE,
  formatChange,
  formatInteger,
  formatPercent,
  formatRounded,
  formatSignificant,
} from "./measures.js";
import { AGE_GROUP_LABELS } from "./rows.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./api.js").EstimateSet} EstimateSet
 * @typedef {import("./dom.js").Child} Child
 * @typedef {{title: string, subtitle?: string, onClose?: () => void}} Heading
 */

const panel = getElement("result", HTMLElement);
const MAX_RANKED_ROWS = 8;

/**
 * @param {Heading} heading
 * @param {Child[]} children
 */
export function showPanel({ title, subtitle, onClose }, ...children) {
  const hadFocus = panel.contains(document.activeElement);
  const titleElement = createElement("h2", { tabIndex: -1 }, title);
  const headingElement = createElement(
    "div",
    { className: "heading" },
    titleElement,
    onClose && createElement("button", { className: "close-button", ariaLabel: "Close", onclick: onClose }, "×"),
    subtitle && createElement("p", {}, subtitle),
  );
  setChildren(panel, headingElement, ...children);
  // Removing the focused button would otherwise reset keyboard focus to the top of the page.
  if (hadFocus) titleElement.focus();
}

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
const renderParagraph = (className, ...children) => createElement("p", { className }, ...children);

/** @param {Child[]} children */
export const renderStatus = (...children) => renderParagraph("status-message", ...children);

export const renderLoadingStatus = () => renderStatus(createElement("span", { className: "spinner" }), "Estimating…");

/**
 * @param {unknown} error
 * @param {() => void} [onRetry]
 */
export function renderError(error, onRetry) {
  const message = createElement("p", {}, formatError(error));
  const retryButton = onRetry && createElement("button", { onclick: onRetry }, "Try again");
  return createElement("div", { className: "error-message", role: "alert" }, message, retryButton);
}

/**
 * @param {Row} row
 * @param {EstimateSet} estimateSet
 * @param {{compareYear: string, extraColumns: string[]}} options
 */
export function renderEstimate(row, { census_year: censusYear, notes }, { compareYear, extraColumns }) {
  const { population, population_change: change } = row;
  const formatCount = row.is_census_count ? formatInteger : formatRounded;
  const [isPartial, unlocatedText] = [isPartlyCounted(row), describeUnlocated(row)];
  const descriptions = [
    describeCoverage(row),
    describeBasis(row, censusYear),
    population != null && describeAgeBasis(row),
  ];
  const noteElements = notes.map((note) => renderParagraph("description", note));
  return [
    population == null
      ? renderParagraph("headline empty", "No estimate")
      : renderParagraph(
          "headline",
          createElement("b", { id: "population" }, formatCount(population)),
          isPartial ? " people in part of it" : " people",
        ),
    renderCertainty(row),
    unlocatedText && renderParagraph("warning", `${unlocatedText} No smaller area on the map includes them.`),
    change != null &&
      renderParagraph(
        "change",
        createElement("b", {}, `${formatChange(change)} against ${compareYear}`),
        describeChange(row),
      ),
    renderStatistics(row, extraColumns),
    row.share_0_14 != null && renderAgeGroups(row, row.age_basis === "census" ? formatCount : formatRounded),
    renderParagraph("description", descriptions.filter(Boolean).join(" ")),
    notes.length > 0 && createElement("details", {}, createElement("summary", {}, "Notes"), ...noteElements),
  ];
}

/**
 * @param {Row} row
 * @param {string[]} extraColumns
 */
function renderStatistics(row, extraColumns) {
  const items = [
    ["Area", row.area_km2, (/** @type {number} */ areaKm2) => `${formatSignificant(areaKm2)} km²`],
    ["Per km²", row.density_km2],
    ["Jobs", row.jobs],
    ["Score", row.score],
    ...extraColumns.map((name) => [name, row[name]]),
  ]
    .filter(([, value]) => value != null)
    .map(([label, value, formatValue = formatRounded]) =>
      createElement("div", {}, createElement("dt", {}, label), createElement("dd", {}, formatValue(value))),
    );
  return createElement("dl", {}, ...items);
}

/** Shows whether the population of `row` is a count, incomplete, or an estimate with an interval. @param {Row} row */
function renderCertainty(row) {
  if (row.population == null) return null;
  if (row.is_census_count) return renderParagraph("caption", "A census count");
  if (isPartlyCounted(row))
    return renderParagraph("warning", "Incomplete: the population of the whole area is unknown.");
  const caption = row.basis === "census" && renderParagraph("caption", "Shared out from census totals, not counted");
  const interval = renderInterval(row);
  return (interval || caption) && createElement("div", {}, interval, caption);
}

/** @param {Row} row */
function renderInterval({ population, population_low: low, population_high: high }) {
  if (low == null || high == null || high - low < 0.5) return null;
  const toCssPercent = (/** @type {number} */ value) => `${(value / (high * 1.1)) * 100}%`;
  const range = createElement("i", { style: { left: toCssPercent(low), width: toCssPercent(high - low) } });
  const marker = createElement("b", { style: { left: toCssPercent(population) } });
  const caption = renderParagraph("caption", `90% interval: ${formatRounded(low)} to ${formatRounded(high)}`);
  return createElement("div", {}, createElement("div", { className: "interval" }, range, marker), caption);
}

/** @type {(fraction: number, background?: string) => HTMLElement} */
const renderBar = (fraction, background = "") =>
  createElement(
    "span",
    { className: "bar" },
    createElement("i", { style: { width: `${fraction * 100}%`, background } }),
  );

/**
 * @param {Row} row
 * @param {import("./measures.js").Formatter} formatCount
 */
function renderAgeGroups(row, formatCount) {
  const items = Object.entries(AGE_GROUP_LABELS).map(([ageGroup, label]) => {
    const share = row[`share_${ageGroup}`];
    const countElement = createElement("span", {}, formatCount(row[`age_${ageGroup}`]));
    return createElement("li", {}, label, renderBar(share), createElement("b", {}, formatPercent(share)), countElement);
  });
  const list = createElement("ul", { className: "age-groups" }, ...items);
  return createElement("div", {}, createElement("h3", {}, "Age groups"), list);
}

/**
 * Lists the `rows` with the largest absolute value of `measure`, among those whose value describes their whole area.
 * Returns null if there are fewer than two of those.
 * @param {Row[]} rows
 * @param {import("./measures.js").Measure} measure
 * @param {(rowIndex: number) => void} onSelect
 */
export function renderRanking(rows, measure, onSelect) {
  const { id, label, formatValue, colorRamp } = measure;
  const getMagnitude = (/** @type {number} */ index) => Math.abs(rows[index][id]);
  const rankedIndices = [...rows.keys()]
    .filter((index) => hasCompleteValue(rows[index], measure))
    .sort((a, b) => getMagnitude(b) - getMagnitude(a));
  if (rankedIndices.length < 2) return null;
  const items = rankedIndices.slice(0, MAX_RANKED_ROWS).map((index) => {
    const [name, value] = [getDisplayName(rows[index]), rows[index][id]];
    const button = createElement(
      "button",
      { onclick: () => onSelect(index) },
      createElement("span", { title: name }, name),
      renderBar(getMagnitude(index) / getMagnitude(rankedIndices[0]), colorRamp.at(value < 0 ? 1 : -3)),
      createElement("b", {}, formatValue(value)),
    );
    return createElement("li", {}, button);
  });
  const title = `${id === CHANGE_MEASURE.id ? "Largest" : "Highest"} ${label.toLowerCase()}`;
  const list = createElement("ol", { className: "ranking" }, ...items);
  const unrankedCount = rows.length - rankedIndices.length;
  const caption =
    unrankedCount > 0 &&
    renderParagraph("caption", `Not ranked: ${formatInteger(unrankedCount)} with no estimate or an incomplete one`);
  return createElement("div", {}, createElement("h3", {}, title), list, caption);
}

/** @param {EstimateSet} estimateSet */
export function showCredits({ model, credits }) {
  const summary = createElement("summary", {}, `Model ${model.name} v${model.version}, and credits`);
  const paragraphs = credits.map((credit) => createElement("p", {}, credit));
  setChildren(getElement("credits", HTMLElement), createElement("details", {}, summary, ...paragraphs));
}
