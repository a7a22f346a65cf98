// The view state, stored in the URL fragment so that a link restores it.

import { buildQueryString } from "./api.js";

/**
 * @typedef {object} ViewState the fragment's parameters; an empty string selects the default
 * @property {string} at the camera, as zoom/latitude/longitude
 * @property {string} layer
 * @property {string} colour the id of a measure
 * @property {string} opacity
 * @property {string} model
 * @property {string} year
 * @property {string} compare
 * @property {string} municipality
 * @property {string} district
 * @property {string} bbox
 * @property {string} polygon longitude,latitude,longitude,…
 *
 * @typedef {Partial<typeof EMPTY_AREA>} AreaSelector
 */

export const EMPTY_AREA = { municipality: "", district: "", bbox: "", polygon: "" };
const DEFAULT_VIEW = { at: "", layer: "", colour: "", opacity: "", model: "", year: "", compare: "", ...EMPTY_AREA };

/** @returns {ViewState} */
export function readView() {
  const entries = new URLSearchParams(location.hash.slice(1)).entries();
  return { ...DEFAULT_VIEW, ...Object.fromEntries(entries.filter(([name]) => Object.hasOwn(DEFAULT_VIEW, name))) };
}

/**
 * @param {Partial<ViewState>} changes
 * @param {{pushHistory?: boolean}} options `pushHistory` adds a history entry, which the Back button undoes
 */
export function writeView(changes, { pushHistory = false } = {}) {
  history[pushHistory ? "pushState" : "replaceState"](null, "", `#${buildQueryString({ ...readView(), ...changes })}`);
}

/** Parses the `at` parameter. Returns null if it is empty or invalid. @param {string} text */
export function parseCamera(text) {
  const [zoom, lat, lng] = text.split("/").map(parseFloat);
  return Number.isFinite(zoom + lng) && Math.abs(lat) <= 90 ? { zoom, center: { lng, lat } } : null;
}

/** @param {import("maplibre-gl").Map} map */
export function writeCamera(map) {
  const { lng, lat } = map.getCenter();
  writeView({ at: `${map.getZoom().toFixed(2)}/${lat.toFixed(5)}/${lng.toFixed(5)}` });
}
