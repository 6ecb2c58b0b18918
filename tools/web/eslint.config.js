import js from "@eslint/js";

// bnet/explorer/page.py joins the modules, and knows only these two forms.
const unlinkable = [
  "ImportDefaultSpecifier",
  "ImportNamespaceSpecifier",
  "ImportExpression",
  "ImportDeclaration[specifiers.length=0]",
  "ExportDefaultDeclaration",
  "ExportAllDeclaration",
  "ExportSpecifier",
  "ExportNamedDeclaration > VariableDeclaration[kind!='const']",
].map((selector) => ({ selector, message: "Use named imports and exported declarations." }));

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Users' text must stay text: use dom.js.",
}));

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-restricted-properties": ["error", ...markup],
      "no-restricted-syntax": ["error", ...unlinkable],
      "no-undef": "off", // tsc knows the browser's names
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
];
