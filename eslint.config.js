import js from "@eslint/js";
import globals from "globals";

const STATIC = "src/limner/studio/static";
// These files predate the checks. Every other one is linted, and its JSDoc types are checked.
const UNCHECKED = [
  "{alerts,api,collection,dom,main,opening,sheets,viewport}.js",
  "editor/{backdrop,editor,faces,keys,marks,panel}.js",
  "stylise/{controls,making,preview}.js",
  "views/{artists,atlas,browse,grid,similar,stylise,welcome,work}.js",
];

// `tsc` reads the unchecked files too, for their types, so it checks only those that ask for it.
const asksForTypeCheck = {
  create: (context) => ({
    Program(node) {
      if (!context.sourceCode.text.startsWith("// @ts-check\n")) {
        context.report({ node, message: 'Begin the file with "// @ts-check".' });
      }
    },
  }),
};

export default [
  { ignores: UNCHECKED.map((pattern) => `${STATIC}/${pattern}`) },
  {
    files: [`${STATIC}/**/*.js`],
    languageOptions: { globals: globals.browser },
    plugins: { limner: { rules: { "ts-check": asksForTypeCheck } } },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "prefer-const": "error",
      "limner/ts-check": "error",
    },
  },
];
