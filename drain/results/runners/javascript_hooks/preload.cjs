// Loaded first by every Node process of a test command. It does nothing until the process turns out to be a runner.
"use strict";

const { isMainThread } = require("node:worker_threads");

if (isMainThread && !process.env.PYTEST_CURRENT_TEST) {
  const { entryFile } = require("./recording.cjs");
  if (/\/vitest\/(vitest\.mjs|dist\/cli(-wrapper)?\.m?js)$/.test(entryFile)) {
    require("./vitest.cjs").watch();
  } else {
    require("./jest.cjs").watch();
    require("./node_test.cjs").watch();
  }
}
