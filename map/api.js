// HTTP client for the service: relative URLs, the API key, problem documents, and retries on status 429.

import { getElement } from "./dom.js";

/**
 * @typedef {Record<string, string | undefined>} QueryParameters empty values are omitted from the query string
 * @typedef {Record<string, any>} Row a feature's properties
 * @typedef {GeoJSON.Feature<GeoJSON.Geometry | null, Row>} Feature
 * @typedef {"municipality" | "district"} UnitLevel
 *
 * @typedef {object} EstimateSet the response body of /v1/estimates
 * @property {Feature[]} features
 * @property {{name: string, version: string}} model
 * @property {number | null} census_year
 * @property {string[]} credits
 * @property {string[]} notes
 *
 * @typedef {object} ModelCard
 * @property {string} name
 * @property {string | null} uploads_only
 * @property {number[]} years
 * @property {number[]} census_years
 * @property {number | null} default_year
 * @property {string[]} extra_columns
 *
 * @typedef {object} TileJson
 * @property {[number, number, number, number]} bounds
 * @property {number} minzoom
 * @property {number} maxzoom
 * @property {{id: string, minzoom: number, maxzoom: number}[]} [vector_layers]
 */

const API_KEY_STORAGE_KEY = "skycensus-key";
const MAX_ATTEMPTS = 8;

export const hasApiKey = () => sessionStorage.getItem(API_KEY_STORAGE_KEY) !== null;

/** @param {Feature[]} features */
export const getRows = (features) => features.map(({ properties }) => properties);

/** @param {QueryParameters} parameters */
export function buildQueryString(parameters) {
  const entries = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return new URLSearchParams(entries).toString().replaceAll("%2C", ",").replaceAll("%2F", "/");
}

/**
 * @param {string} path
 * @param {QueryParameters} parameters
 */
export function buildUrl(path, parameters = {}) {
  return [path, buildQueryString(parameters)].filter(Boolean).join("?");
}

/**
 * Fetches `url`. Prompts for an API key on status 401, and retries on 429. Any other error status throws the `detail`
 * of the problem document.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function sendRequest(url, options = {}) {
  for (let attempt = 1; ; attempt++) {
    const apiKey = sessionStorage.getItem(API_KEY_STORAGE_KEY);
    const headers = { ...options.headers, ...(apiKey && { "X-API-Key": apiKey }) };
    const response = await fetch(url, { ...options, headers }).catch((cause) => {
      if (options.signal?.aborted) throw cause;
      throw new Error("the service cannot be reached; check that it is running", { cause });
    });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    if (response.status === 401) {
      await promptForApiKey(apiKey !== null);
    } else if (response.status === 429 && attempt < MAX_ATTEMPTS) {
      // Jitter keeps tile requests that were rejected at the same time from retrying at the same time.
      const delaySeconds = (Number(response.headers.get("Retry-After")) || 1) * (1 + Math.random());
      await new Promise((resolve) => setTimeout(resolve, delaySeconds * 1000));
    } else {
      throw new Error(problem.detail ?? `the service responded with status ${response.status}`);
    }
  }
}

/**
 * @param {string} path
 * @param {QueryParameters} parameters
 */
export async function fetchJson(path, parameters = {}) {
  return (await sendRequest(buildUrl(path, parameters))).json();
}

/** @param {boolean} wasKeyRejected */
async function promptForApiKey(wasKeyRejected) {
  const dialog = getElement("api-key-dialog", HTMLDialogElement);
  const input = getElement("api-key-input", HTMLInputElement);
  getElement("api-key-message", HTMLElement).textContent = wasKeyRejected
    ? "That key was not accepted."
    : "Ask whoever runs it for one. It is kept in this tab alone.";
  if (!dialog.open) dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (input.validity.valid) sessionStorage.setItem(API_KEY_STORAGE_KEY, input.value.trim());
}
