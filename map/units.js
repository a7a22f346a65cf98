// A cache of the estimates of all units, without geometry, for the overview, the class breaks and the search.

import { buildQueryString, fetchJson, getRows } from "./api.js";
import { getDisplayName } from "./descriptions.js";

/**
 * @typedef {import("./api.js").EstimateSet} EstimateSet
 * @typedef {import("./api.js").QueryParameters} QueryParameters
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./api.js").UnitLevel} UnitLevel
 * @typedef {import("./search.js").SearchEntry} SearchEntry
 */

export class UnitCache {
  /** @type {Map<string, Promise<EstimateSet>>} */
  #promisesByQuery = new Map();

  /**
   * Returns the units at `level` in descending order of population. A failed request is not cached.
   * @param {UnitLevel} level
   * @param {QueryParameters} parameters
   */
  fetchUnits(level, parameters) {
    const unitParameters = { ...parameters, by: level, geometry: "false", sortby: "-population" };
    const query = buildQueryString(unitParameters);
    /** @type {Promise<EstimateSet>} */
    const promise = this.#promisesByQuery.get(query) ?? fetchJson("v1/estimates", unitParameters);
    this.#promisesByQuery.set(query, promise);
    promise.catch(() => this.#promisesByQuery.delete(query));
    return promise;
  }

  /**
   * @param {QueryParameters} parameters
   * @param {import("./choropleth.js").Choropleth} choropleth its loaded tiles are the fallback if `fetchUnits` fails
   * @returns {Promise<SearchEntry[]>}
   */
  async fetchSearchEntries(parameters, choropleth) {
    /** @type {(level: UnitLevel, layerId: string) => Promise<Row[]>} */
    const fetchRows = (level, layerId) =>
      this.fetchUnits(level, parameters).then(
        ({ features }) => getRows(features),
        () => choropleth.getLoadedRows(layerId),
      );
    const [municipalities, districts] = await Promise.all([
      fetchRows("municipality", "municipalities"),
      fetchRows("district", "districts"),
    ]);
    const districtNames = new Map(districts.map((row) => [row.code, getDisplayName(row)]));
    // `districts` also lists each municipality that has no district, which would be a duplicate entry.
    const parentCodes = new Set(municipalities.map((row) => row.district));
    /** @type {(level: UnitLevel, row: Row, caption?: string) => SearchEntry} */
    const buildEntry = (level, row, caption = "") => ({ level, code: row.code, name: getDisplayName(row), caption });
    return [
      ...districts.filter((row) => parentCodes.has(row.code)).map((row) => buildEntry("district", row, "District")),
      ...municipalities.map((row) => buildEntry("municipality", row, districtNames.get(row.district))),
    ];
  }
}
