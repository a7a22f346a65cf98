// The legend: one swatch for each class, labelled with the class breaks.

import { hasCompleteValue, hasPartialValue } from "./coverage.js";
import { createElement, getElement, setChildren } from "./dom.js";
import { MIN_CELL_DENSITY } from "./layers.js";
import { CHANGE_MEASURE, HATCH_COLOR, NO_CHANGE_COLOR, NO_DATA_COLOR, formatSignificant } from "./measures.js";

const legend = getElement("legend", HTMLElement);
const HATCH_BACKGROUND = `repeating-linear-gradient(135deg, ${HATCH_COLOR} 0 1.5px, ${NO_DATA_COLOR} 0 5.5px)`;

export function hideLegend() {
  legend.hidden = true;
}

/** @type {(background: string, text: string) => HTMLElement} */
const renderEntry = (background, text) => createElement("p", {}, createElement("i", { style: { background } }), text);

/**
 * @param {import("./measures.js").Measure} measure
 * @param {import("./measures.js").ColorScale} colorScale
 * @param {import("./api.js").Row[]} rows the rows that are coloured
 * @param {boolean} isCellLayer
 * @param {boolean} hasTransparentCells whether any cell is below `MIN_CELL_DENSITY`
 */
export function showLegend(measure, { breaks, colors }, rows, isCellLayer, hasTransparentCells) {
  const values = rows.filter((row) => hasCompleteValue(row, measure)).map((row) => row[measure.id]);
  const hasPartialValues = rows.some((row) => hasPartialValue(row, measure));
  /** @type {(color: string, index: number) => HTMLElement} */
  const renderSwatch = (color, index) => {
    const breakLabel = index > 0 && createElement("span", {}, measure.formatBreak(breaks[index - 1]));
    return createElement("li", { style: { borderColor: color } }, breakLabel);
  };
  const isCountPerCell = isCellLayer && !/^(share|density)_/.test(measure.id) && rows.length > 0;
  const unitSuffix = isCountPerCell ? `, in about ${formatSignificant(rows[rows.length >> 1].area_km2)} km²` : "";
  const isChange = measure === CHANGE_MEASURE;
  const isUniform = !breaks.length && !isChange && values.length > 0;
  setChildren(
    legend,
    createElement("figcaption", {}, createElement("b", {}, measure.label), ` ${measure.unit}${unitSuffix}`),
    breaks.length > 0 && createElement("ol", {}, ...colors.map(renderSwatch)),
    isUniform && renderEntry(colors[0], `About ${measure.formatValue(values[0])} throughout`),
    hasTransparentCells && createElement("p", {}, `Clear: under ${MIN_CELL_DENSITY} people per km²`),
    isChange && renderEntry(NO_CHANGE_COLOR, "Too small to detect"),
    hasPartialValues && renderEntry(HATCH_BACKGROUND, "Incomplete: imagery covers only a part"),
    rows.some((row) => row[measure.id] == null) &&
      renderEntry(
        NO_DATA_COLOR,
        rows.some((row) => row.population == null) ? "No estimate" : "No estimate of this here",
      ),
  );
  legend.hidden = !rows.length;
}
