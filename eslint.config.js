import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import ts from 'typescript-eslint';

const forbid = (...patterns) => ({ '@typescript-eslint/no-restricted-imports': ['error', { patterns }] });
const cli = { regex: '(^|/)cli/', message: 'Only src/cli may join views, phases and the rest.' };
const views = { regex: '(^|/)components/|^(ink|react)($|[-/])', message: 'Views belong in components/.' };
const phases = { regex: '(^|/)phases/', message: 'Only src/cli runs phases.' };
const io = {
  regex: '^(node:(fs|net|tls|http|https|dns|dgram|child_process)|execa|ssh2|undici)($|/)',
  message: 'Views do no I/O: take a prop and send an intent.',
  allowTypeImports: true,
};
const domain = {
  regex: '^\\.\\./(?!text/|errors|files|pid)',
  message: 'The engine knows nothing of Kubernetes, SSH or the catalogue.',
};

export default ts.config(
  { ignores: ['dist'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.{ts,tsx}'], extends: [ts.configs.recommended] },
  {
    files: ['{src,components,phases}/**/*.{ts,tsx}'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  { files: ['src/**'], ignores: ['src/cli/**'], rules: forbid(cli, views, phases) },
  { files: ['src/engine/**'], rules: forbid(cli, views, phases, domain) },
  { files: ['phases/**'], rules: forbid(cli, views) },
  {
    files: ['components/**'],
    plugins: { 'react-hooks': hooks },
    rules: { ...hooks.configs.recommended.rules, ...forbid(cli, phases, io) },
  },
);
