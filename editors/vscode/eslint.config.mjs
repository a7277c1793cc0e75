import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config({ ignores: ["out"] }, js.configs.recommended, ts.configs.strict, {
  files: ["src/**/*.ts", "views/**/*.ts", "common/**/*.ts"],
  extends: [ts.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { project: ["src/tsconfig.json", "views/tsconfig.json"] } },
  rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
});
