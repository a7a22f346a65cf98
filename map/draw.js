// Drawing a box or a polygon, by mouse, touch or keyboard.

import { getElement } from "./dom.js";
import { computeBounds, formatBbox, formatCoordinates, getCorners } from "./geometry.js";
import { setFeatures } from "./layers.js";

/**
 * @typedef {import("maplibre-gl").LngLat} LngLat
 * @typedef {"box" | "polygon"} DrawMode
 */

const HINTS_BY_MODE = {
  box: "Drag a box, or mark two corners.",
  polygon: "Mark each corner, then the first or last again.",
};
/** A new vertex within this distance of the first or last vertex is a duplicate. */
const SNAP_TOLERANCE_PIXELS = 8;

export class DrawControl {
  #map;
  #onComplete;
  /** @type {DrawMode | null} */
  #mode = null;
  /** @type {LngLat[]} */
  #vertices = [];

  /**
   * @param {import("maplibre-gl").Map} map
   * @param {(area: import("./view.js").AreaSelector) => void} onComplete
   * @param {(point: import("maplibre-gl").Point) => void} onClick called for a click or Enter outside a draw mode
   */
  constructor(map, onComplete, onClick) {
    this.#map = map;
    this.#onComplete = onComplete;
    for (const mode of /** @type {const} */ (["box", "polygon"])) {
      getElement(`draw-${mode}`, HTMLElement).onclick = () => this.#setMode(this.#mode === mode ? null : mode);
    }
    getElement("finish-drawing", HTMLElement).onclick = () => this.#completeShape();

    /** @param {LngLat} lngLat */
    const handleClick = (lngLat) => (this.#mode ? this.#addVertex(lngLat) : onClick(map.project(lngLat)));
    // A drag fires no "click" event, so a box adds its vertices on "mousedown" and "mouseup". A tap fires both.
    let isBoxGesture = false;
    map.on("mousedown", (event) => {
      isBoxGesture = this.#mode === "box";
      if (!isBoxGesture) return;
      event.preventDefault();
      if (!this.#vertices.length) this.#addVertex(event.lngLat);
    });
    map.on("mouseup", ({ lngLat }) => isBoxGesture && this.#mode && this.#addVertex(lngLat));
    map.on("click", ({ lngLat }) => isBoxGesture || handleClick(lngLat));
    map.on("mousemove", ({ lngLat }) => this.#mode && this.#renderPreview(lngLat));
    map.on("move", () => this.#mode && this.#renderPreview(map.getCenter()));
    map.getCanvas().addEventListener("keydown", ({ key }) => {
      if (key === "Enter") handleClick(map.getCenter());
      if (key === "Backspace" && this.#vertices.pop()) this.#renderPreview();
    });
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#mode && this.#setMode(null));
  }

  /** @param {DrawMode | null} mode */
  #setMode(mode) {
    [this.#mode, this.#vertices] = [mode, []];
    for (const buttonMode of Object.keys(HINTS_BY_MODE)) {
      getElement(`draw-${buttonMode}`, HTMLElement).ariaPressed = String(buttonMode === mode);
    }
    getElement("map-container", HTMLElement).classList.toggle("drawing", mode !== null);
    getElement("draw-hint", HTMLElement).hidden = !mode;
    getElement("draw-hint-text", HTMLElement).textContent = mode && HINTS_BY_MODE[mode];
    this.#renderPreview();
    if (!mode) return;
    this.#map.doubleClickZoom.disable();
    this.#map.getCanvas().focus();
    this.#map.once("zoomstart", () => this.#map.doubleClickZoom.enable());
  }

  /** @param {LngLat} lngLat */
  #addVertex(lngLat) {
    const [point, vertices] = [this.#map.project(lngLat), this.#vertices];
    const isDuplicate = [...vertices.slice(0, 1), ...vertices.slice(-1)].some(
      (vertex) => this.#map.project(vertex).dist(point) < SNAP_TOLERANCE_PIXELS,
    );
    if (!isDuplicate) vertices.push(lngLat);
    if (this.#mode === "box" ? vertices.length === 2 : isDuplicate && vertices.length > 2) this.#completeShape();
    else this.#renderPreview();
  }

  #completeShape() {
    const [mode, positions] = [this.#mode, this.#vertices.map((vertex) => vertex.toArray())];
    this.#setMode(null);
    const longitudeOffset = 360 * Math.round(positions[0][0] / 360);
    const polygon = formatCoordinates(positions.flatMap(([x, y]) => [x - longitudeOffset, y]));
    this.#onComplete(mode === "box" ? { bbox: formatBbox(computeBounds(positions)) } : { polygon });
  }

  /** @param {LngLat} [cursor] the position of the next vertex */
  #renderPreview(cursor) {
    const vertices = cursor && this.#vertices.length ? [...this.#vertices, cursor] : this.#vertices;
    const positions = vertices.map((vertex) => vertex.toArray());
    const ring = this.#mode === "box" && positions.length ? getCorners(computeBounds(positions)) : positions;
    /** @type {GeoJSON.Geometry} */
    const geometry = { type: "LineString", coordinates: [...ring, ring[0]] };
    setFeatures(this.#map, "drawing", ring.length ? [{ type: "Feature", properties: {}, geometry }] : []);
    getElement("finish-drawing", HTMLElement).hidden = this.#vertices.length < 3;
  }
}
