// Colours one layer by one measure, and keeps the legend, the labels and the tooltip consistent with that layer.

import { buildPartialValueExpression, hasCompleteValue } from "./coverage.js";
import { describeUnlocated, describeValue, getDisplayName } from "./descriptions.js";
import { createElement, getElement, setChildren } from "./dom.js";
import { buildVisibleLabels } from "./labels.js";
import { FILL_LAYER_IDS, getHatchLayerId, isTransparentCell, setFeatures } from "./layers.js";
import { hideLegend, showLegend } from "./legend.js";
import { CHANGE_MEASURE, buildColorExpression, classifyValues } from "./measures.js";

/**
 * @typedef {import("./api.js").Row} Row
 *
 * @typedef {object} ChoroplethOptions
 * @property {string} layerId one of `VECTOR_LAYER_IDS`, or "upload" for the features of an uploaded file
 * @property {boolean} isCellLayer
 * @property {import("./measures.js").Measure} measure
 * @property {number} opacity
 * @property {Row[]} [rows] every row of the layer; if omitted, class breaks are computed from the loaded tiles
 */

export class Choropleth {
  #map;
  /** @type {ChoroplethOptions | undefined} */
  #options;
  #labelsJson = "";
  #hasRows = false;

  /** @param {import("maplibre-gl").Map} map */
  constructor(map) {
    this.#map = map;
    const tooltip = getElement("tooltip", HTMLElement);
    map.on("idle", () => {
      this.#updateColors();
      this.#updateLabels();
    });
    // Uncached tiles are slow, so the first tile is coloured without waiting for the "idle" event.
    map.on("sourcedata", ({ sourceId, tile }) => {
      if (tile && sourceId === this.#options?.layerId && !this.#hasRows) this.#updateColors();
    });
    map.on("mousemove", ({ point }) => {
      const row = this.getFeatureAt(point)?.properties;
      tooltip.hidden = !row;
      if (!row || !this.#options) return;
      const { measure, isCellLayer } = this.#options;
      const unlocatedText = describeUnlocated(row);
      setChildren(
        tooltip,
        !isCellLayer && createElement("b", {}, getDisplayName(row)),
        describeValue(row, measure),
        unlocatedText && createElement("p", {}, unlocatedText),
      );
      const offsetX = point.x > map.getContainer().clientWidth / 2 ? "- 100% - 14px" : "+ 14px";
      tooltip.style.transform = `translate(calc(${point.x}px ${offsetX}), ${point.y + 14}px)`;
    });
    map.on("mouseout", () => (tooltip.hidden = true));
    map.on("movestart", () => (tooltip.hidden = true));
  }

  /** @param {ChoroplethOptions} options */
  showLayer(options) {
    this.#options = options;
    const { layerId, isCellLayer, measure, opacity } = options;
    /** @type {(id: string, isVisible: boolean) => unknown} */
    const setVisibility = (id, isVisible) =>
      this.#map.getLayer(id) && this.#map.setLayoutProperty(id, "visibility", isVisible ? "visible" : "none");
    for (const id of FILL_LAYER_IDS) {
      setVisibility(id, id === layerId);
      setVisibility(getHatchLayerId(id), id === layerId);
    }
    setVisibility("municipalities-border", layerId !== "districts");
    setVisibility("upload-border", layerId === "upload" && !isCellLayer);
    if (this.#map.getLayer(layerId)) {
      this.#map.setFilter(getHatchLayerId(layerId), buildPartialValueExpression(measure));
      for (const id of [layerId, getHatchLayerId(layerId)]) this.#map.setPaintProperty(id, "fill-opacity", opacity);
    }
    this.#updateColors();
  }

  /** Returns the feature of the visible layer at `point`. @param {import("maplibre-gl").PointLike} point */
  getFeatureAt(point) {
    const layerId = this.#options?.layerId;
    if (!layerId || !this.#map.getLayer(layerId)) return null;
    return this.#map.queryRenderedFeatures(point, { layers: [layerId] })[0];
  }

  /** Returns the rows in the loaded tiles of a vector layer, deduplicated by `code`. @param {string} layerId */
  getLoadedRows(layerId) {
    if (!this.#map.getSource(layerId)) return [];
    const features = this.#map.querySourceFeatures(layerId, { sourceLayer: layerId });
    return new Map(features.map(({ properties: row }, index) => [row.code ?? index, row])).values().toArray();
  }

  #updateColors() {
    if (!this.#options || !this.#map.getLayer(this.#options.layerId)) return hideLegend();
    const { layerId, isCellLayer, measure } = this.#options;
    const allRows = this.#options.rows ?? this.getLoadedRows(layerId);
    const rows = layerId === "cells" ? allRows.filter((row) => !isTransparentCell(row)) : allRows;
    this.#hasRows = rows.length > 0;
    const values = rows
      .filter((row) => hasCompleteValue(row, measure) && (measure !== CHANGE_MEASURE || row.change_detectable))
      .map((row) => row[measure.id]);
    const colorScale = classifyValues(measure, values);
    // MapLibre ignores an unchanged paint property, so calling this on "idle" does not loop.
    this.#map.setPaintProperty(layerId, "fill-color", buildColorExpression(measure, colorScale));
    showLegend(measure, colorScale, rows, isCellLayer, rows.length < allRows.length);
  }

  #updateLabels() {
    const layerId = !this.#options || this.#options.isCellLayer ? "municipalities" : this.#options.layerId;
    const labels = this.#map.getSource(layerId) ? buildVisibleLabels(this.#map, layerId) : [];
    const labelsJson = JSON.stringify(labels);
    if (labelsJson !== this.#labelsJson) setFeatures(this.#map, "labels", labels);
    this.#labelsJson = labelsJson;
  }
}
