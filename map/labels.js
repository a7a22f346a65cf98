// One label point for each visible unit that is populous or large on screen. Labelling the tile polygons directly
// would repeat a name on every island and in every tile.

import { getDisplayName } from "./descriptions.js";
import { computeMoments, getExteriorRings } from "./geometry.js";

/** The most populous units get one label for this many pixels of the viewport, whatever their size. */
const PIXELS_PER_LABEL = 22_000;
/** A label would cover a unit with a smaller area in pixels, so it is offset. */
const SMALL_UNIT_PIXELS = 150;

/**
 * @param {import("maplibre-gl").Map} map
 * @param {string} layerId a layer of units, or "upload"
 * @returns {import("./api.js").Feature[]}
 */
export function buildVisibleLabels(map, layerId) {
  /** @type {Map<string, {row: import("./api.js").Row, area: number, x: number, y: number}>} */
  const unitsByCode = new Map();
  for (const { id, properties: row, geometry } of map.querySourceFeatures(layerId, { sourceLayer: layerId })) {
    const unit = unitsByCode.get(row.code ?? id) ?? { row, area: 0, x: 0, y: 0 };
    for (const { area, x, y } of getExteriorRings(geometry).map(computeMoments)) {
      Object.assign(unit, { area: unit.area + area, x: unit.x + x, y: unit.y + y });
    }
    unitsByCode.set(row.code ?? id, unit);
  }
  const [bounds, { clientWidth, clientHeight }] = [map.getBounds(), map.getContainer()];
  const viewportPixels = clientWidth * clientHeight;
  const viewportArea = (bounds.getEast() - bounds.getWest()) * (bounds.getNorth() - bounds.getSouth());
  const smallUnitArea = (viewportArea * SMALL_UNIT_PIXELS) / viewportPixels;
  return [...unitsByCode.values()]
    .filter(({ area, x, y }) => area > 0 && bounds.contains([x / area, y / area]))
    .sort((a, b) => (b.row.population ?? 0) - (a.row.population ?? 0))
    .filter(({ area }, rank) => area > 10 * smallUnitArea || rank < viewportPixels / PIXELS_PER_LABEL)
    .map(({ row, area, x, y }, rank) => ({
      type: "Feature",
      properties: { name: getDisplayName(row), rank, isSmall: area < smallUnitArea },
      geometry: { type: "Point", coordinates: [x / area, y / area] },
    }));
}
