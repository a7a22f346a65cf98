// Unit search by name or code, following the WAI-ARIA combobox pattern.

import { createElement, getElement, setChildren } from "./dom.js";

/** @typedef {{level: import("./api.js").UnitLevel, code: string, name: string, caption: string}} SearchEntry */

const MAX_MATCHES = 8;

/** Removes differences of case, diacritics and character width. @param {string} text */
const normalizeSearchText = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .toLowerCase()
    .trim();

/**
 * Returns the best matches for the normalized `query`: exact names or codes, then name prefixes, then substrings.
 * @param {SearchEntry[]} entries
 * @param {string} query
 */
function findMatches(entries, query) {
  const getRank = (/** @type {SearchEntry} */ entry) => {
    const [name, code] = [entry.name, entry.code].map(normalizeSearchText);
    return [name === query || code === query, name.startsWith(query), name.includes(query)].indexOf(true);
  };
  const entriesByRank = Map.groupBy(entries, getRank);
  return [0, 1, 2].flatMap((rank) => entriesByRank.get(rank) ?? []).slice(0, MAX_MATCHES);
}

/**
 * @param {() => Promise<SearchEntry[]>} fetchEntries returns entries in descending order of population
 * @param {(entry: SearchEntry) => void} onSelect
 */
export function initSearch(fetchEntries, onSelect) {
  const input = getElement("search-input", HTMLInputElement);
  const listbox = getElement("search-results", HTMLElement);
  /** @type {SearchEntry[]} */
  let matches = [];
  let activeIndex = 0;

  /** @param {boolean} isOpen */
  const renderListbox = (isOpen) => {
    const options = matches.map((entry, index) => {
      const properties = { id: `match-${index}`, role: "option", ariaSelected: String(index === activeIndex) };
      // The input's "blur" event closes the listbox before a "click" event would fire.
      const onmousedown = () => selectEntry(entry);
      return createElement("li", { ...properties, onmousedown }, entry.name, createElement("small", {}, entry.caption));
    });
    const emptyMessage = !matches.length && createElement("li", { className: "empty" }, "No place has that name");
    setChildren(listbox, ...options, emptyMessage);
    listbox.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
    input.setAttribute("aria-activedescendant", isOpen && matches.length ? `match-${activeIndex}` : "");
  };
  /** @param {SearchEntry} entry */
  const selectEntry = (entry) => {
    input.value = "";
    renderListbox(false);
    onSelect(entry);
  };

  input.oninput = async () => {
    const entries = await fetchEntries();
    const query = normalizeSearchText(input.value);
    [matches, activeIndex] = [findMatches(entries, query), 0];
    renderListbox(query !== "");
  };
  input.onblur = () => renderListbox(false);
  input.onkeydown = (event) => {
    // During IME composition, Enter and the arrow keys select candidate characters.
    if (event.isComposing || listbox.hidden || !matches.length) return;
    if (event.key === "Enter") selectEntry(matches[activeIndex]);
    const indexOffset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!indexOffset) return;
    event.preventDefault();
    activeIndex = (activeIndex + indexOffset + matches.length) % matches.length;
    renderListbox(true);
  };
  getElement("search-box", HTMLElement).hidden = false;
}
