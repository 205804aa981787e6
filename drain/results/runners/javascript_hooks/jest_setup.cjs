// Runs in each test file's environment, after the project's own set-up files.
"use strict";

const { afterAll, expect } = globalThis.afterAll ? globalThis : require("@jest/globals");

const check = require("./after_file.cjs").prepareChecks("jest", expect);
const { testPath } = expect.getState();

afterAll(() => check(testPath, Object.keys(require.cache)));
