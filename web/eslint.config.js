import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config({
  files: ["src/**/*.ts"],
  extends: [js.configs.recommended, ts.configs.strictTypeChecked, ts.configs.stylisticTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "max-len": ["error", 100],
    eqeqeq: "error",
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
  },
}, {
  files: ["tests/**/*.js"],
  extends: [js.configs.recommended],
  rules: { "max-len": ["error", 100], eqeqeq: "error" },
});
