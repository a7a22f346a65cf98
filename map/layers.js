// The MapLibre style. Layers, from bottom to top: imagery, fills, hatching, borders, the selection, labels, the shape
// being drawn.

import { addProtocol } from "./vendor/maplibre-gl.mjs";
import { buildUrl, sendRequest } from "./api.js";
import { MIN_COVERAGE } from "./coverage.js";
import { HATCH_COLOR } from "./measures.js";

/**
 * @typedef {import("./api.js").QueryParameters} QueryParameters
 * @typedef {import("maplibre-gl").LayerSpecification} Layer
 * @typedef {import("maplibre-gl").ExpressionSpecification} Expression
 */

/** Cells with fewer people per km² are transparent, so that the imagery of sea and forest stays visible. */
export const MIN_CELL_DENSITY = 10;
export const VECTOR_LAYER_IDS = ["municipalities", "districts", "cells"];
export const FILL_LAYER_IDS = [...VECTOR_LAYER_IDS, "upload"];
const HATCH_IMAGE_ID = "hatch";
const ACCENT_COLOR = "#19e3ff";
const LABEL_FONTS = ["Inter Medium", "Segoe UI Semibold", "Helvetica Neue Medium", "Roboto Medium", "Arial"];

// A custom protocol routes tile requests through `sendRequest`, which adds the API key and retries.
const TILE_URL_PREFIX = "service://";
addProtocol("service", async ({ url }, { signal }) => ({
  data: await (await sendRequest(url.slice(TILE_URL_PREFIX.length), { signal })).arrayBuffer(),
}));

/**
 * @param {string} sourceId
 * @param {QueryParameters} parameters
 */
export function buildTileUrl(sourceId, { compare, ...parameters }) {
  return sourceId === "imagery"
    ? TILE_URL_PREFIX + buildUrl("imagery/{z}/{x}/{y}", parameters)
    : TILE_URL_PREFIX + buildUrl("tiles/{z}/{x}/{y}.mvt", { layers: sourceId, compare, ...parameters });
}

/**
 * @param {import("./controls.js").ServiceMetadata} metadata
 * @param {QueryParameters} parameters
 * @returns {import("maplibre-gl").StyleSpecification}
 */
export function buildStyle({ imageryTileset, vectorTileset }, parameters) {
  /** @type {Record<string, import("maplibre-gl").SourceSpecification>} */
  const sources = {};
  for (const id of ["upload", "selection", "labels", "drawing"]) {
    sources[id] = { type: "geojson", data: { type: "FeatureCollection", features: [] }, generateId: true };
  }
  if (imageryTileset) {
    const { minzoom, maxzoom } = imageryTileset;
    sources.imagery = { type: "raster", tiles: [buildTileUrl("imagery", parameters)], tileSize: 256, minzoom, maxzoom };
  }
  for (const { id, minzoom, maxzoom } of vectorTileset?.vector_layers ?? []) {
    sources[id] = { type: "vector", tiles: [buildTileUrl(id, parameters)], minzoom, maxzoom };
  }
  const layers = LAYERS.filter((layer) => !("source" in layer) || layer.source in sources);
  return { version: 8, sources, layers };
}

/** @param {string} sourceId */
const buildSourceReference = (sourceId) => ({
  source: sourceId,
  ...(VECTOR_LAYER_IDS.includes(sourceId) && { "source-layer": sourceId }),
});

/**
 * A cell that lacks imagery is never transparent, which would show it as empty land.
 * @param {import("./api.js").Row} row
 */
export const isTransparentCell = ({ density_km2: density, coverage }) =>
  density != null && density < MIN_CELL_DENSITY && coverage >= MIN_COVERAGE;

/** The negation of `isTransparentCell`. @type {Expression} */
const OPAQUE_CELL_FILTER = [
  "any",
  [">=", ["coalesce", ["get", "density_km2"], MIN_CELL_DENSITY], MIN_CELL_DENSITY],
  ["<", ["coalesce", ["get", "coverage"], 0], MIN_COVERAGE],
];

/** @type {(sourceId: string) => Layer} */
const buildFillLayer = (sourceId) => ({
  id: sourceId,
  type: "fill",
  ...buildSourceReference(sourceId),
  ...(sourceId === "cells" && { filter: OPAQUE_CELL_FILTER }),
  layout: { visibility: "none" },
  paint: { "fill-color": "transparent", "fill-antialias": false },
});

/** @param {string} layerId one of `FILL_LAYER_IDS` */
export const getHatchLayerId = (layerId) => `${layerId}-hatch`;

/** Its filter depends on the measure, and is set with it. @type {(sourceId: string) => Layer} */
const buildHatchLayer = (sourceId) => ({
  id: getHatchLayerId(sourceId),
  type: "fill",
  ...buildSourceReference(sourceId),
  layout: { visibility: "none" },
  paint: { "fill-pattern": HATCH_IMAGE_ID, "fill-antialias": false },
});

/** Adds the repeating image of diagonal lines that the hatch layers use. @param {import("maplibre-gl").Map} map */
export function addHatchImage(map) {
  const size = 16;
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(size, size).getContext("2d"));
  context.fillStyle = HATCH_COLOR;
  for (let y = 0; y < size; y++) {
    for (const x of [-y, size - y]) context.fillRect(x, y, 4, 1);
  }
  map.addImage(HATCH_IMAGE_ID, context.getImageData(0, 0, size, size), { pixelRatio: 2 });
}

/** @type {(id: string, sourceId: string, color: string, width: number | Expression) => Layer} */
const buildLineLayer = (id, sourceId, color, width) => ({
  id,
  type: "line",
  ...buildSourceReference(sourceId),
  layout: { "line-join": "round" },
  paint: { "line-color": color, "line-width": width },
});

/** @type {(atZoom4: number, atZoom11: number) => Expression} */
const interpolateByZoom = (atZoom4, atZoom11) => ["interpolate", ["linear"], ["zoom"], 4, atZoom4, 11, atZoom11];

/** @type {Layer[]} */
const LAYERS = [
  { id: "background", type: "background", paint: { "background-color": "#0e1b2b" } },
  {
    id: "imagery",
    type: "raster",
    source: "imagery",
    paint: { "raster-fade-duration": 0, "raster-saturation": -0.2 },
  },
  ...FILL_LAYER_IDS.map(buildFillLayer),
  ...FILL_LAYER_IDS.map(buildHatchLayer),
  buildLineLayer("municipalities-border", "municipalities", "rgba(30, 22, 20, 0.55)", interpolateByZoom(0, 0.9)),
  buildLineLayer("districts-border", "districts", "rgba(20, 22, 30, 0.75)", interpolateByZoom(0.2, 1.8)),
  buildLineLayer("upload-border", "upload", "rgba(30, 22, 20, 0.7)", 1),
  buildLineLayer("selection-casing", "selection", "#06222e", 5.5),
  buildLineLayer("selection", "selection", ACCENT_COLOR, 2.5),
  {
    id: "labels",
    type: "symbol",
    source: "labels",
    layout: {
      "text-field": ["get", "name"],
      "text-font": LABEL_FONTS,
      "text-size": 12,
      "text-max-width": 7,
      "text-padding": 14,
      "text-anchor": ["case", ["get", "isSmall"], "top-left", "center"],
      "text-offset": ["case", ["get", "isSmall"], ["literal", [0.5, 0.3]], ["literal", [0, 0]]],
      "symbol-sort-key": ["get", "rank"],
    },
    paint: { "text-color": "#16202b", "text-halo-color": "rgba(255, 255, 255, 0.9)", "text-halo-width": 1.3 },
  },
  buildLineLayer("drawing", "drawing", ACCENT_COLOR, 2),
  {
    id: "drawing-vertices",
    type: "circle",
    source: "drawing",
    paint: { "circle-radius": 4, "circle-color": "#fff", "circle-stroke-color": "#06222e", "circle-stroke-width": 1.5 },
  },
];

/**
 * @param {import("maplibre-gl").Map} map
 * @param {string} sourceId
 * @param {import("./api.js").Feature[]} features
 */
export function setFeatures(map, sourceId, features) {
  const collection = /** @type {GeoJSON.FeatureCollection} */ ({ type: "FeatureCollection", features });
  /** @type {import("maplibre-gl").GeoJSONSource} */ (map.getSource(sourceId)).setData(collection);
}
