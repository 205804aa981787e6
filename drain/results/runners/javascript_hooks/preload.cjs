// Loaded first by every Node process of a test command. It does nothing until the process turns out to be a runner.
"use strict";

const { isMainThread } = require("node:worker_threads");

const { env } = process;
// Python's hooks unset the second variable for their tests.
const isInPythonTest = env.NIGHTDESK_PY_CHECKOUT && !env.NIGHTDESK_PY_RESULTS;

if (isMainThread && !env.NIGHTDESK_IN_TEST && !isInPythonTest) {
  const { entryFile } = require("./recording.cjs");
  if (/\/vitest\/(vitest\.mjs|dist\/cli(-wrapper)?\.m?js)$/.test(entryFile)) {
    require("./vitest.cjs").watch();
  } else {
    require("./jest.cjs").watch();
    require("./node_test.cjs").watch();
  }
}
