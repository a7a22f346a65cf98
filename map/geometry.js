// Planar geometry on longitude and latitude, for positioning the camera and labels and for drawn shapes.

/** @typedef {[number, number, number, number]} Bounds west, south, east, north */

/**
 * @param {GeoJSON.Geometry | null} geometry
 * @returns {GeoJSON.Position[][]}
 */
export function getExteriorRings(geometry) {
  if (geometry?.type === "Polygon") return geometry.coordinates.slice(0, 1);
  if (geometry?.type === "MultiPolygon") return geometry.coordinates.flatMap((rings) => rings.slice(0, 1));
  return geometry?.type === "GeometryCollection" ? geometry.geometries.flatMap(getExteriorRings) : [];
}

/**
 * @param {GeoJSON.Position[]} points
 * @returns {Bounds}
 */
export function computeBounds(points) {
  /** @type {(axis: number, reducer: typeof Math.min) => number} */
  const reduceAxis = (axis, reducer) => points.reduce((limit, point) => reducer(limit, point[axis]), points[0][axis]);
  return [reduceAxis(0, Math.min), reduceAxis(1, Math.min), reduceAxis(0, Math.max), reduceAxis(1, Math.max)];
}

/**
 * Returns null if `a` and `b` are disjoint.
 * @param {Bounds} a
 * @param {Bounds} b
 * @returns {Bounds | null}
 */
export function intersectBounds(a, b) {
  const [west, south, east, north] = a.map((edge, index) => (index < 2 ? Math.max : Math.min)(edge, b[index]));
  return west < east && south < north ? [west, south, east, north] : null;
}

/**
 * Returns the bounds that the camera should fit. Rings under 1/15 of the area of a geometry's largest ring are
 * ignored: remote islands, such as Tokyo's, would otherwise zoom the map too far out.
 * @param {(GeoJSON.Geometry | null)[]} geometries
 */
export function computeCameraBounds(geometries) {
  const points = geometries.flatMap((geometry) => {
    const rings = getExteriorRings(geometry).map((ring) => ({ ring, area: computeMoments(ring).area }));
    const maxArea = rings.reduce((maximum, { area }) => Math.max(maximum, area), 0);
    return rings.flatMap(({ ring, area }) => (area >= maxArea / 15 ? ring : []));
  });
  if (!points.length) return null;
  // Geometries on both sides of the antimeridian have narrower bounds with longitudes in [0, 360).
  const bounds = computeBounds(points);
  const shiftedBounds = computeBounds(points.map(([x, y]) => [x < 0 ? x + 360 : x, y]));
  return shiftedBounds[2] - shiftedBounds[0] < bounds[2] - bounds[0] - 1 ? shiftedBounds : bounds;
}

/**
 * Returns the `area` of `ring` in square degrees, and its first moments: the centroid is (`x / area`, `y / area`).
 * @param {GeoJSON.Position[]} ring
 */
export function computeMoments(ring) {
  let [area, x, y] = [0, 0, 0];
  for (let index = 1; index < ring.length; index++) {
    const [[x0, y0], [x1, y1]] = [ring[index - 1], ring[index]];
    const crossProduct = x0 * y1 - x1 * y0;
    area += crossProduct / 2;
    x += ((x0 + x1) * crossProduct) / 6;
    y += ((y0 + y1) * crossProduct) / 6;
  }
  const sign = Math.sign(area);
  return { area: area * sign, x: x * sign, y: y * sign };
}

/** @param {Bounds} bounds */
export function getCorners([west, south, east, north]) {
  return [
    [west, south],
    [east, south],
    [east, north],
    [west, north],
  ];
}

/**
 * @param {GeoJSON.Position[]} vertices
 * @returns {GeoJSON.Polygon}
 */
export const buildPolygon = (vertices) => ({ type: "Polygon", coordinates: [[...vertices, vertices[0]]] });

/** Joins `coordinates` with commas, rounded to five decimals (about 1 m). @param {number[]} coordinates */
export const formatCoordinates = (coordinates) => coordinates.map((value) => Number(value.toFixed(5))).join(",");

/**
 * Formats `bounds` as a `bbox` parameter. MapLibre's longitudes continue past ±180°, so they are wrapped.
 * @param {Bounds} bounds
 */
export function formatBbox([west, south, east, north]) {
  const wrapLongitude = (/** @type {number} */ longitude) => longitude - 360 * Math.round(longitude / 360);
  const isGlobal = east - west > 180 && (west < -180 || east > 180);
  return formatCoordinates(
    isGlobal ? [-180, south, 180, north] : [wrapLongitude(west), south, -wrapLongitude(-east), north],
  );
}
