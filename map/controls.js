// The controls form: the options of each menu, and the defaults for empty or invalid view parameters.

import { getElement, setOptions } from "./dom.js";
import { VECTOR_LAYER_IDS } from "./layers.js";
import { CHANGE_MEASURE, MEASURES } from "./measures.js";

/**
 * @typedef {object} ServiceMetadata
 * @property {import("./api.js").ModelCard[]} models
 * @property {import("./api.js").ModelCard} selectedModel
 * @property {import("./api.js").TileJson} [imageryTileset]
 * @property {import("./api.js").TileJson} [vectorTileset]
 * @property {import("./geometry.js").Bounds} [initialBounds]
 *
 * @typedef {ReturnType<typeof resolveSettings>} Settings
 */

const form = getElement("controls", HTMLFormElement);

/** @param {(changes: Partial<import("./view.js").ViewState>) => void} onChange */
export function initControls(onChange) {
  form.oninput = ({ target }) => {
    const { name, value } = /** @type {HTMLSelectElement} */ (target);
    onChange({ [name]: value, ...(name === "compare" && { colour: value && CHANGE_MEASURE.id }) });
  };
  form.hidden = false;
}

/**
 * Fills the menu `name`, and hides it if there is no choice. Returns `requestedValue` if that is one of `options`,
 * otherwise the first option's value.
 * @param {string} name
 * @param {string[][]} options [value, label] pairs
 * @param {string} requestedValue
 * @returns {string}
 */
function updateMenu(name, options, requestedValue) {
  setOptions(form[name], options, requestedValue);
  form[name].parentElement.hidden = options.length < 2;
  return form[name].value;
}

/** @param {string | number} value */
const toOption = (value) => [String(value), String(value)];

/**
 * Updates the controls from `view`, and returns the validated settings.
 * @param {import("./view.js").ViewState} view
 * @param {ServiceMetadata} metadata
 */
export function resolveSettings(view, { models, selectedModel, vectorTileset }) {
  const layerIds = VECTOR_LAYER_IDS.filter((id) => vectorTileset?.vector_layers?.some((layer) => layer.id === id));
  const layerOptions = layerIds.map((id) => [id, id[0].toUpperCase() + id.slice(1)]);
  const layerId = updateMenu("layer", layerOptions, view.layer);

  const years = new Set([...selectedModel.years, ...selectedModel.census_years]);
  const yearOptions = [...years].sort((a, b) => b - a).map(toOption);
  const year = updateMenu("year", yearOptions, view.year || String(selectedModel.default_year));
  const compareOptions = [["", "No other year"], ...yearOptions.filter(([value]) => value !== year)];
  const compare = updateMenu("compare", compareOptions, view.compare);

  const measures = compare ? [CHANGE_MEASURE, ...MEASURES] : MEASURES;
  const measureOptions = measures.map(({ id, label }) => [id, label]);
  const measureId = updateMenu("colour", measureOptions, view.colour);
  updateMenu("model", models.map(({ name }) => name).map(toOption), selectedModel.name);
  form.opacity.value = view.opacity || "80";

  return {
    layerId,
    hasUnits: layerIds.includes("municipalities"),
    measure: measures.find(({ id }) => id === measureId) ?? measures[0],
    opacity: form.opacity.valueAsNumber / 100,
    parameters: { model: models.length > 1 ? selectedModel.name : "", year: years.size > 1 ? year : "", compare },
  };
}
