const errors = [
  "eqeqeq",
  "no-implicit-coercion",
  "no-shadow",
  "no-undef",
  "no-unreachable",
  "no-unused-vars",
  "no-var",
  "prefer-const",
];

/** @type {import("eslint").Linter.Config[]} */
export default [{ rules: Object.fromEntries(errors.map((rule) => [rule, "error"])) }];
