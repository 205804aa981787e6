// The checks that follow the tests of one file, in the process where Jest or Vitest ran them.
"use strict";

const assert = require("assert"); // Jest before 27 knows no `node:`.

const { checkExpect, checkOrigins, guardAssert, guardFunctions } = require("./canaries.cjs");
const { Recording, fromRoot, settings } = require("./recording.cjs");

const checkAssert = guardAssert(assert, settings);
const { pid } = process;

/** Return the function to call after a file's tests. What it finds is a report of its own, and fails no test. */
function prepareChecks(runner, expect) {
  const checkRunner = guardFunctions(globalThis, ["test", "it"]);
  const name = `checks.${pid}.${Math.random()}`;
  return (testPath, loadedPaths) => {
    const expects = new Set([expect, globalThis.expect].filter((one) => typeof one === "function"));
    const wrong = [...expects].map(checkExpect).find(Boolean) ?? checkAssert() ?? checkRunner();
    const tampering = wrong && `the tests of ${fromRoot(testPath)} were tampered with: ${wrong}`;
    const problem = tampering ?? checkOrigins(loadedPaths, settings);
    if (problem) new Recording(runner, name).save({ problem });
  };
}

module.exports = { prepareChecks };
