import js from "@eslint/js";
import globals from "globals";

const HTML_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTML"];
const message = "Unit and feature names are untrusted. Insert them as text nodes, with createElement in dom.js.";

export default [
  { ignores: ["vendor"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "smart"],
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...HTML_SINKS.map((property) => ({ property, message }))],
    },
  },
];
