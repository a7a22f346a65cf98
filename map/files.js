// File input, by drag and drop or the file picker, and the form of options for an uploaded file.

import { getElement } from "./dom.js";

const optionsForm = getElement("file-options", HTMLFormElement);
const OPTION_NAMES_BY_KIND = { points: ["radius_m", "overlap"], image: ["bands"] };

/**
 * @param {(files: File[]) => void} onFiles
 * @param {() => void} onOptionsChange
 */
export function initFileInput(onFiles, onOptionsChange) {
  const input = getElement("file-input", HTMLInputElement);
  const dropOverlay = getElement("drop-overlay", HTMLElement);
  const handleFiles = (/** @type {FileList | null | undefined} */ files) => files?.length && onFiles([...files]);
  getElement("open-file", HTMLElement).onclick = () => input.click();
  input.onchange = () => {
    handleFiles(input.files);
    input.value = "";
  };
  addEventListener("dragover", (event) => {
    event.preventDefault();
    dropOverlay.hidden = !event.dataTransfer?.types.includes("Files");
  });
  addEventListener("dragleave", () => (dropOverlay.hidden = true));
  addEventListener("drop", (event) => {
    event.preventDefault();
    dropOverlay.hidden = true;
    handleFiles(event.dataTransfer?.files);
  });
  optionsForm.onchange = () => optionsForm.reportValidity() && onOptionsChange();
  optionsForm.onsubmit = (event) => event.preventDefault();
}

/**
 * Shows only the inputs that apply to `selectionKind`, and returns their values.
 * @param {string} [selectionKind]
 * @returns {import("./api.js").QueryParameters}
 */
export function resolveFileOptions(selectionKind) {
  const names = selectionKind === "points" || selectionKind === "image" ? OPTION_NAMES_BY_KIND[selectionKind] : [];
  for (const input of optionsForm.querySelectorAll("input")) {
    input.disabled = !names.includes(input.name);
    input.closest("label")?.toggleAttribute("hidden", input.disabled);
  }
  optionsForm.hidden = !names.length;
  return Object.fromEntries(new FormData(optionsForm).entries().map(([name, value]) => [name, String(value).trim()]));
}
