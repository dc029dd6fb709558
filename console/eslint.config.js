import js from "@eslint/js";

const parsesHtml = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the browser's names.
      "no-undef": "off",
      "no-eval": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...parsesHtml.map((property) => ({ property }))],
    },
  },
];
