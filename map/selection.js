// The selection to estimate: a unit, a drawn shape, or uploaded files. The panel, the downloads and the curl command
// all build their requests from it.

import { buildUrl, hasApiKey, sendRequest } from "./api.js";
import { buildPolygon } from "./geometry.js";

/**
 * @typedef {import("./api.js").QueryParameters} QueryParameters
 *
 * @typedef {object} Selection
 * @property {"unit" | "drawing" | "areas" | "points" | "image" | "layer"} kind
 * @property {string} title
 * @property {QueryParameters} parameters
 * @property {GeoJSON.Polygon} [geometry] sent as the request body
 * @property {File[]} [files] sent as the request body
 */

/**
 * @param {import("./view.js").ViewState} view
 * @returns {Selection | null}
 */
export function buildViewSelection({ municipality, district, bbox, polygon }) {
  if (municipality) return { kind: "unit", title: "Municipality", parameters: { municipality } };
  if (district) return { kind: "unit", title: "District", parameters: { district } };
  if (bbox) return { kind: "drawing", title: "Your box", parameters: { bbox } };
  if (!polygon) return null;
  const vertices = (polygon.match(/[^,]+,[^,]+/g) ?? []).map((pair) => pair.split(",").map(Number));
  return { kind: "drawing", title: "Your polygon", parameters: {}, geometry: buildPolygon(vertices) };
}

/**
 * @param {File[]} files one GeoJSON file, one image, or one image for each input layer of the model, named after it
 * @param {string} bbox the drawn box, which georeferences a PNG, JPEG or WebP image
 * @returns {Promise<Selection>}
 */
export async function buildFileSelection(files, bbox) {
  const selection = { title: files.map((file) => file.name).join(", "), files, parameters: {} };
  if (files.every((file) => /\.tiff?$/i.test(file.name))) return { ...selection, kind: "image" };
  if (files.every((file) => /\.(png|jpe?g|webp)$/i.test(file.name))) {
    if (!bbox) throw new Error("a picture does not say where it lies. Draw its box first, then drop it again");
    return { ...selection, kind: "image", parameters: { bbox } };
  }
  if (files.length > 1 || !/\.(geo)?json$/i.test(files[0].name)) {
    throw new Error("the map reads one GeoJSON file, or a GeoTIFF, PNG, JPEG or WebP image");
  }
  const text = await files[0].text();
  const needsRadius = /"(Multi)?(Point|LineString)"/.test(text) && !/"(Multi)?Polygon"/.test(text);
  return { ...selection, kind: needsRadius ? "points" : "areas" };
}

/** Returns the multipart field name for `file`. @param {File} file */
const getFieldName = (file) => file.name.replace(/\.\w+$/, "").replace(/\W/g, "_");

/** The service detects an image's format from its magic bytes. @param {Selection} selection */
const getMediaType = ({ kind }) => (kind === "image" ? "application/octet-stream" : "application/geo+json");

/**
 * @param {Selection} selection
 * @param {QueryParameters} parameters
 * @param {AbortSignal} [signal]
 */
export function requestEstimates(selection, parameters, signal) {
  const { geometry, files = [] } = selection;
  const url = buildEstimatesUrl(selection, parameters);
  if (files.length > 1) {
    const body = new FormData();
    for (const file of files) body.append(getFieldName(file), file);
    return sendRequest(url, { method: "POST", body, signal });
  }
  const body = files[0] ?? (geometry && JSON.stringify(geometry));
  return sendRequest(url, {
    signal,
    ...(body && { method: "POST", body, headers: { "Content-Type": getMediaType(selection) } }),
  });
}

/**
 * @param {Selection} selection
 * @param {QueryParameters} parameters `year` and `compare` are omitted for an uploaded image
 */
function buildEstimatesUrl(selection, parameters) {
  const overrides = selection.kind === "image" && { year: "", compare: "" };
  return buildUrl("v1/estimates", { ...selection.parameters, ...parameters, ...overrides });
}

/** @param {string} text */
const quoteForShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * Returns the request of `requestEstimates` as a POSIX shell command. The command reads the API key from
 * `$SKYCENSUS_API_KEY`, and never contains its value.
 * @param {Selection} selection
 * @param {QueryParameters} parameters
 */
export function buildCurlCommand(selection, parameters) {
  const { geometry, files = [] } = selection;
  const command = hasApiKey() ? ["curl", "-H", '"X-API-Key: $SKYCENSUS_API_KEY"'] : ["curl"];
  if (files.length > 1) {
    const fields = files.map((file) => `${getFieldName(file)}=@"${file.name.replace(/["\\]/g, "\\$&")}"`);
    command.push(...fields.flatMap((field) => ["-F", quoteForShell(field)]));
  } else if (files.length || geometry) {
    const body = files.length ? `@${files[0].name}` : JSON.stringify(geometry);
    command.push("-H", quoteForShell(`Content-Type: ${getMediaType(selection)}`), "--data-binary", quoteForShell(body));
  }
  const url = new URL(buildEstimatesUrl(selection, parameters), document.baseURI);
  return [...command, quoteForShell(url.href)].join(" ");
}
