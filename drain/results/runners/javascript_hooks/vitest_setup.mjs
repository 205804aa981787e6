// Runs before each test file, after the project's own set-up files.
import { createRequire } from "node:module";

const load = createRequire(import.meta.url);

export function setUp({ afterAll, expect }) {
  const state = globalThis.__vitest_worker__;
  const check = load("./after_file.cjs").prepareChecks("vitest", expect);
  const testPath = state.filepath;
  afterAll(() => {
    const modules = state.evaluatedModules?.idToModuleMap ?? state.moduleCache ?? new Map();
    check(testPath, [...modules.keys(), ...Object.keys(load.cache ?? {})]);
  });
}
