// Adds to the settings that Jest has read, so the project's own reporters and output stay as they are.
// This module is also the reporter that it adds.
"use strict";

const Module = require("node:module");

const { Recording, explain, hideFromChildren, wantedFiles } = require("./recording.cjs");

const STATUSES = { passed: "passed", failed: "failed" };

// Jest may load its reporter afresh, so the run is kept where both copies find it.
const RUN = Symbol.for("nightdesk.jest");

function watch() {
  const load = Module._load;
  Module._load = function (request, parent, ...rest) {
    const exports = load.call(this, request, parent, ...rest);
    if (request !== "jest-config" || !/@jest[/+]core/.test(parent?.filename)) return exports;
    return { ...exports, __esModule: true, readConfigs: (...values) => readConfigs(exports, ...values) };
  };
}

async function readConfigs(jestConfig, argv, ...rest) {
  const read = await jestConfig.readConfigs(argv, ...rest);
  if (argv.listTests || argv.showConfig || argv.clearCache || argv.collectTests) return read;
  begin();
  const wanted = wantedFiles("jest");
  const globalConfig = {
    ...read.globalConfig,
    reporters: [...(read.globalConfig.reporters ?? [["default", {}]]), [__filename, {}]],
    passWithNoTests: read.globalConfig.passWithNoTests || Boolean(wanted),
    updateSnapshot: "none",
    watch: false,
    watchAll: false,
  };
  const configs = read.configs.map((config) => Object.freeze(changeProject(config, wanted)));
  return { ...read, globalConfig: Object.freeze(globalConfig), configs };
}

function changeProject(config, wanted) {
  const hooks = escapeRegExp(__dirname);
  const unwanted = wanted ? [`^(?!(${wanted.map(escapeRegExp).join("|")})$)`] : [];
  return {
    ...config,
    setupFilesAfterEnv: [...config.setupFilesAfterEnv, require.resolve("./jest_setup.cjs")],
    transformIgnorePatterns: [...config.transformIgnorePatterns, hooks],
    coveragePathIgnorePatterns: [...config.coveragePathIgnorePatterns, hooks],
    unmockedModulePathPatterns: [...(config.unmockedModulePathPatterns ?? []), hooks],
    testPathIgnorePatterns: [...config.testPathIgnorePatterns, ...unwanted],
  };
}

function escapeRegExp(text) {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

function begin() {
  const run = { recording: new Recording("jest"), running: new Set(), filesLeft: 0, isComplete: false };
  process[RUN] = run;
  hideFromChildren();
  process.on("exit", (code) => {
    if (run.isComplete) return;
    for (const path of run.running) run.recording.addBuildError(path, `Jest exited ${code} while this file ran`);
    const stoppedEarly = run.filesLeft > 0;
    const problem = stoppedEarly && code === 0 ? "exit(0) was called before the tests had run" : null;
    run.recording.save({ stoppedEarly, problem });
  });
}

class Reporter {
  #run = process[RUN];

  onRunStart({ numTotalTestSuites }) {
    this.#run.filesLeft = numTotalTestSuites;
  }

  onTestStart({ path }) {
    this.#run.running.add(path);
  }

  onTestResult({ path }, { testResults, testExecError, failureMessage }) {
    const { recording, running } = this.#run;
    running.delete(path);
    this.#run.filesLeft -= 1;
    for (const test of testResults) {
      const isExpectedFailure = test.failing && test.status === "passed";
      const status = isExpectedFailure ? "skipped" : (STATUSES[test.status] ?? "skipped");
      const message = status === "failed" ? explain(test.failureMessages?.[0] ?? "") : "";
      recording.addTest(path, [...(test.ancestorTitles ?? []), test.title], status, message);
    }
    if (testExecError) {
      const text = testExecError.message || testExecError.stack || failureMessage;
      recording.addBuildError(path, explain(withoutAdvice(String(text)), testExecError.stack));
    }
  }

  onRunComplete() {
    this.#run.isComplete = true;
    this.#run.recording.save({ stoppedEarly: this.#run.filesLeft > 0 });
  }

  getLastError() {}
}

/** Return a syntax error without the page of advice that Jest puts before it. */
function withoutAdvice(text) {
  return text.replace(/^[^]*Jest encountered an unexpected token[^]*?Details:/, "");
}

module.exports = Object.assign(Reporter, { watch });
