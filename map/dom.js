// DOM helpers. Strings always become text nodes, so a unit or feature name cannot inject HTML.

/** @typedef {Node | string | null | undefined | false} Child null, undefined and false are skipped */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} elementType
 */
export function getElement(id, elementType) {
  const element = document.getElementById(id);
  if (element instanceof elementType) return element;
  throw new Error(`index.html has no ${elementType.name} with id "${id}"`);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tagName
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style">> & {style?: Partial<CSSStyleDeclaration>}} properties
 * @param {Child[]} children
 */
export function createElement(tagName, { style, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  Object.assign(element.style, style);
  setChildren(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[][]} options [value, label] pairs
 * @param {string} selectedValue
 */
export function setOptions(select, options, selectedValue) {
  setChildren(select, ...options.map(([value, label]) => new Option(label, value, false, value === selectedValue)));
}

/** Returns the message of `error`, capitalized and ending in a full stop. @param {unknown} error */
export function formatError(error) {
  const message = error instanceof Error ? error.message : String(error);
  return message.charAt(0).toUpperCase() + message.slice(1) + (message.endsWith(".") ? "" : ".");
}
