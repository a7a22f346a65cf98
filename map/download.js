// The download form: exports the current selection as a file, or as the equivalent curl command.

import { createElement, formatError, getElement, setOptions } from "./dom.js";
import { buildCurlCommand, requestEstimates } from "./selection.js";

const form = getElement("download-form", HTMLFormElement);
const statusElement = getElement("download-status", HTMLElement);
const curlTextArea = getElement("curl-command", HTMLTextAreaElement);
/** Labels for the values of the `by` parameter. */
const GROUPING_LABELS = { area: "As shown", municipality: "By municipality", district: "By district", cell: "By cell" };
const FILE_EXTENSIONS = { csv: "csv", geojson: "geojson", geotiff: "tif" };

export function hideDownloadForm() {
  form.hidden = true;
}

/**
 * @param {import("./selection.js").Selection} selection
 * @param {import("./api.js").QueryParameters} parameters
 * @param {{hasUnits: boolean, getViewportBbox: () => string}} options
 */
export function showDownloadForm(selection, parameters, { hasUnits, getViewportBbox }) {
  const isWholeLayer = selection.kind === "layer";
  const groupingOptions = Object.entries(GROUPING_LABELS).filter(([by]) => hasUnits || by === "area" || by === "cell");
  setOptions(form.by, groupingOptions, form.by.value);
  [form.hidden, form.by.hidden, curlTextArea.hidden, statusElement.textContent] = [false, isWholeLayer, true, ""];

  /** @param {string} [format] */
  const buildParameters = (format) => {
    const by = format === "geotiff" ? "cell" : isWholeLayer ? selection.parameters.by : form.by.value;
    if (isWholeLayer) return { ...parameters, by, bbox: by === "cell" ? getViewportBbox() : "", f: format };
    return { ...parameters, ...(by !== "area" && { by, clip: format === "geotiff" ? "" : "true" }), f: format };
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const button = /** @type {HTMLButtonElement} */ (event.submitter);
    const format = /** @type {keyof typeof FILE_EXTENSIONS} */ (button.value);
    statusElement.textContent = "Preparing the file…";
    try {
      const response = await requestEstimates(selection, buildParameters(format));
      const href = URL.createObjectURL(await response.blob());
      createElement("a", { href, download: `skycensus.${FILE_EXTENSIONS[format]}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      statusElement.textContent = "";
    } catch (error) {
      statusElement.textContent = formatError(error);
    }
  };
  getElement("copy-curl", HTMLElement).onclick = async () => {
    [curlTextArea.value, curlTextArea.hidden] = [buildCurlCommand(selection, buildParameters()), false];
    curlTextArea.select();
    try {
      await navigator.clipboard.writeText(curlTextArea.value);
      statusElement.textContent = "Copied.";
    } catch {
      // The Clipboard API is unavailable to a page served over plain HTTP.
      statusElement.textContent = "Copy this line:";
    }
  };
}
