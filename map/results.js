// Fetches the estimates for the current selection, and shows them on the map and in the panel.

import { getRows } from "./api.js";
import { getDisplayName } from "./descriptions.js";
import { hideDownloadForm, showDownloadForm } from "./download.js";
import { resolveFileOptions } from "./files.js";
import { computeCameraBounds, formatBbox } from "./geometry.js";
import { setFeatures } from "./layers.js";
import { formatInteger } from "./measures.js";
import {
  renderError,
  renderEstimate,
  renderLoadingStatus,
  renderRanking,
  renderStatus,
  showCredits,
  showPanel,
} from "./panel.js";
import { sumRows } from "./rows.js";
import { requestEstimates } from "./selection.js";

/**
 * @typedef {import("./api.js").EstimateSet} EstimateSet
 * @typedef {import("./api.js").Feature} Feature
 * @typedef {import("./selection.js").Selection} Selection
 * @typedef {import("./controls.js").Settings} Settings
 * @typedef {{estimateSet: EstimateSet, cells?: Feature[]}} Result `cells` is set for an uploaded image
 */

const USAGE_HINT = "Draw a box or a polygon, or drop a GeoJSON file or an image on the map.";

export class ResultsController {
  #map;
  #choropleth;
  #unitCache;
  #extraColumns;
  #onSelectArea;
  /** @type {{cacheKey: string, files?: File[], abortController: AbortController, result: Promise<Result>} | null} */
  #lastRequest = null;
  /** Counts calls of `showSelection`, so that a superseded call does not render. */
  #generation = 0;
  /** Shows the feature at `index` in the uploaded file. @type {(index: number) => void} */
  selectFeature = () => {};

  /**
   * @param {import("maplibre-gl").Map} map
   * @param {import("./choropleth.js").Choropleth} choropleth
   * @param {import("./units.js").UnitCache} unitCache
   * @param {string[]} extraColumns the names of additional count properties
   * @param {(area: import("./view.js").AreaSelector) => void} onSelectArea
   */
  constructor(map, choropleth, unitCache, extraColumns, onSelectArea) {
    this.#map = map;
    this.#choropleth = choropleth;
    this.#unitCache = unitCache;
    this.#extraColumns = extraColumns;
    this.#onSelectArea = onSelectArea;
  }

  /**
   * @param {Selection | null} selection null shows the overview of all units
   * @param {Settings} settings
   * @param {boolean} shouldFitCamera whether to move the camera to `selection`
   */
  async showSelection(selection, settings, shouldFitCamera) {
    const generation = ++this.#generation;
    const isCurrent = () => generation === this.#generation;
    const parameters = { ...settings.parameters, ...resolveFileOptions(selection?.kind) };
    const onClose = selection ? () => this.#onSelectArea({}) : undefined;
    const heading = { title: selection?.title ?? "Overview", onClose };
    const level = settings.layerId === "districts" ? "district" : "municipality";
    const unitsPromise = settings.hasUnits ? this.#unitCache.fetchUnits(level, settings.parameters) : null;
    const isCellLayer = settings.layerId === "cells";
    if (!selection?.files) {
      this.#choropleth.showLayer({ ...settings, isCellLayer });
      // If the service rejects the request for all units, the class breaks still come from the loaded tiles.
      const rowsPromise = isCellLayer
        ? null
        : unitsPromise?.then(({ features }) => getRows(features)).catch(() => undefined);
      rowsPromise?.then((rows) => isCurrent() && this.#choropleth.showLayer({ ...settings, isCellLayer, rows }));
    }
    hideDownloadForm();
    showPanel(heading, renderLoadingStatus());
    try {
      if (selection) {
        const result = await this.#fetchCachedResult(selection, parameters);
        if (!isCurrent()) return;
        this.#showResult(selection, result, settings, heading);
        if (shouldFitCamera) this.#fitCamera(result.estimateSet.features);
      } else {
        this.#lastRequest?.abortController.abort();
        this.#lastRequest = null;
        this.#highlightFeatures([]);
        const districtsPromise = unitsPromise && this.#unitCache.fetchUnits("district", parameters);
        const [units, districts] = await Promise.all([unitsPromise, districtsPromise]);
        if (!isCurrent()) return;
        this.#showOverview(units, getRows(districts?.features ?? []), level, settings);
        if (!settings.layerId) return;
      }
      /** @type {Selection} */
      const wholeLayer = { kind: "layer", title: "", parameters: { by: isCellLayer ? "cell" : level } };
      const getViewportBbox = () => formatBbox(/** @type {any} */ (this.#map.getBounds().toArray().flat()));
      showDownloadForm(selection ?? wholeLayer, parameters, { hasUnits: settings.hasUnits, getViewportBbox });
    } catch (error) {
      if (!isCurrent()) return;
      this.#lastRequest = null;
      this.#highlightFeatures([]);
      const onRetry = () => this.showSelection(selection, settings, shouldFitCamera);
      showPanel(heading, renderError(error, onRetry), !selection && renderStatus(USAGE_HINT));
    }
  }

  /**
   * Reuses the last request if `selection` and `parameters` are unchanged, as after a change of measure or opacity.
   * Otherwise aborts it and sends a new one.
   * @param {Selection} selection
   * @param {import("./api.js").QueryParameters} parameters
   */
  #fetchCachedResult(selection, parameters) {
    const [cacheKey, { files }] = [JSON.stringify([selection, parameters]), selection];
    if (this.#lastRequest?.cacheKey === cacheKey && this.#lastRequest.files === files) return this.#lastRequest.result;
    this.#lastRequest?.abortController.abort();
    const abortController = new AbortController();
    const result = fetchResult(selection, parameters, abortController.signal);
    this.#lastRequest = { cacheKey, files, abortController, result };
    return result;
  }

  /**
   * @param {Selection} selection
   * @param {Result} result
   * @param {Settings} settings
   * @param {import("./panel.js").Heading} heading
   */
  #showResult(selection, { estimateSet, cells }, settings, heading) {
    const { features } = estimateSet;
    const rows = getRows(features);
    const options = { compareYear: settings.parameters.compare, extraColumns: this.#extraColumns };
    const renderRow = (/** @type {import("./api.js").Row} */ row) => renderEstimate(row, estimateSet, options);
    showCredits(estimateSet);
    if (selection.files) {
      const uploadFeatures = cells ?? features;
      const uploadLayer = { layerId: "upload", isCellLayer: Boolean(cells), rows: getRows(uploadFeatures) };
      setFeatures(this.#map, "upload", uploadFeatures);
      this.#choropleth.showLayer({ ...settings, ...uploadLayer });
    }
    const showTotal = () => {
      this.#highlightFeatures([]);
      const isDisjoint = selection.kind === "points" && resolveFileOptions(selection.kind).overlap;
      const overlapNote = isDisjoint ? "" : ", overlaps counted twice";
      const subtitle = `The sum of ${formatInteger(rows.length)} areas${overlapNote}. Choose one for its interval`;
      const ranking = renderRanking(rows, settings.measure, this.selectFeature);
      showPanel({ ...heading, subtitle }, ...renderRow(sumRows(rows)), ranking);
    };
    this.selectFeature = (index) => {
      if (features.length < 2) return;
      this.#highlightFeatures([features[index]]);
      const title = getDisplayName(rows[index]);
      showPanel({ title, subtitle: `In ${selection.title}`, onClose: showTotal }, ...renderRow(rows[index]));
    };
    if (features.length > 1) return showTotal();
    this.#highlightFeatures(features);
    if (!features.length) return showPanel(heading, renderStatus("This file has no features."));
    const [row] = rows;
    const unitHeading = { ...heading, title: getDisplayName(row), subtitle: `${selection.title} ${row.code}` };
    showPanel(selection.kind === "unit" ? unitHeading : heading, ...renderRow(row));
  }

  /**
   * @param {EstimateSet | null} units the estimates of every unit at `level`
   * @param {import("./api.js").Row[]} districtRows
   * @param {import("./api.js").UnitLevel} level
   * @param {Settings} settings
   */
  #showOverview(units, districtRows, level, { layerId, measure, parameters }) {
    if (!units?.features.length) {
      const message = layerId ? USAGE_HINT : "This service has no imagery of its own. Drop a GeoTIFF on the map.";
      return showPanel({ title: "How many people live there?" }, renderStatus(message));
    }
    const rows = getRows(units.features);
    const levelPlural = level === "district" ? "districts" : "municipalities";
    // Districts are more often census counts, so they are summed unless they extend beyond the units in `rows`.
    const summedRows = sumRows(districtRows).area_km2 < sumRows(rows).area_km2 * 1.001 ? districtRows : rows;
    const [title, totalRow] =
      summedRows.length > 1
        ? [`All ${formatInteger(rows.length)} ${levelPlural}`, sumRows(summedRows)]
        : [getDisplayName(summedRows[0]), summedRows[0]];
    showCredits(units);
    showPanel(
      { title, subtitle: "Click a place, draw an area, or drop a file" },
      ...renderEstimate(totalRow, units, { compareYear: parameters.compare, extraColumns: this.#extraColumns }),
      renderRanking(rows, measure, (index) => this.#onSelectArea({ [level]: rows[index].code })),
    );
  }

  /** @param {Feature[]} features */
  #highlightFeatures(features) {
    setFeatures(this.#map, "selection", features);
  }

  /** @param {Feature[]} features */
  #fitCamera(features) {
    const bounds = computeCameraBounds(features.map(({ geometry }) => geometry));
    const { clientWidth, clientHeight } = this.#map.getContainer();
    const padding = Math.min(clientWidth, clientHeight) / 5;
    if (bounds) this.#map.fitBounds(bounds, { padding, maxZoom: 14, duration: 700 });
  }
}

/**
 * @param {Selection} selection
 * @param {import("./api.js").QueryParameters} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
async function fetchResult(selection, parameters, signal) {
  /** @type {(by?: string) => Promise<EstimateSet>} */
  const fetchEstimateSet = async (by) => (await requestEstimates(selection, { ...parameters, by }, signal)).json();
  const estimateSet = await fetchEstimateSet();
  // An image that exceeds the cell limit is shown with its total only.
  const cellEstimates = selection.kind === "image" ? await fetchEstimateSet("cell").catch(() => null) : null;
  return { estimateSet, cells: cellEstimates?.features };
}
