import js from "@eslint/js";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  // tsc finds undefined names, and unlike eslint it knows that a page's scripts share one scope.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  { files: ["src/**/*.js"], languageOptions: { sourceType: "script" } },
];
