// Listens to what Vitest tells its reporters. A `--reporter` would take the place of the project's own.
"use strict";

const { writeFileSync } = require("node:fs");
const { register } = require("node:module");
const { pathToFileURL } = require("node:url");

const { Recording, entryFile, explain, hideFromChildren, realPath, settings, wantedFiles } = require("./recording.cjs");

const STATUSES = { pass: "passed", fail: "failed" };
const END_EVENTS = ["onTestRunEnd", "onFinished"];

function watch() {
  if (!register || process.argv[2] === "bench") return;
  hideFromChildren();
  process[Symbol.for("nightdesk.vitest")] = (Vitest) => extend(Vitest.prototype);
  register("./vitest_loader.mjs", pathToFileURL(__filename));
}

function extend(prototype) {
  const { start, runFiles, report } = prototype;
  const wanted = wantedFiles("vitest");
  let recording;
  let paths = [];

  prototype.start = function (...values) {
    recording = new Recording("vitest");
    // Where no file matches, some versions end without telling their reporters.
    recording.save();
    changeSettings(this, wanted);
    return start.apply(this, values);
  };

  prototype.runFiles = function (specifications, ...rest) {
    const kept = specifications.filter((one) => wanted?.includes(realPath(pathOf(one))) ?? true);
    paths = kept.map(pathOf);
    recording?.save({ problem: "the run was cut short, before it had reported all its tests" });
    return runFiles.call(this, kept, ...rest);
  };

  prototype.report = function (name, ...values) {
    if (recording && END_EVENTS.includes(name)) {
      record(recording, this, paths);
      recording = undefined;
    }
    return report.call(this, name, ...values);
  };
}

function pathOf(specification) {
  return specification.moduleId ?? specification[1];
}

function changeSettings(vitest, wanted) {
  const configs = new Set([vitest.config, ...vitest.projects.map((project) => project.config)]);
  const setupFile = writeSetupFile();
  vitest.snapshot.options.updateSnapshot = "none";
  // Under jsdom and its like, Vite loads only from the folders that it is allowed.
  for (const project of vitest.projects) {
    (project.vite ?? project.server).config.server.fs.allow.push(realPath(settings.folder));
  }
  for (const config of configs) {
    config.watch = false;
    config.snapshotOptions.updateSnapshot = "none";
    if (wanted) config.passWithNoTests = true;
    if (config.browser?.enabled) continue;
    config.setupFiles = [...config.setupFiles, setupFile];
  }
}

/** Write a set-up file that names this very Vitest, which cannot be found by its name from outside the project. */
function writeSetupFile() {
  const index = entryFile.replace(/\/(vitest\.mjs|dist\/[^/]+)$/, "/dist/index.js");
  const path = `${settings.folder}/vitest-setup-${process.pid}.mjs`;
  const lines = [
    `import { afterAll, expect } from ${JSON.stringify(index)};`,
    `import { setUp } from ${JSON.stringify(require.resolve("./vitest_setup.mjs"))};`,
    "setUp({ afterAll, expect });",
  ];
  writeFileSync(path, lines.join("\n"));
  return path;
}

function record(recording, vitest, paths) {
  const files = vitest.state.getFiles();
  const started = new Set(files.map((file) => file.filepath));
  let stoppedEarly = Boolean(vitest.isCancelling) || paths.some((path) => !started.has(path));

  function visit(task, path, titles) {
    const { state, errors } = task.result ?? {};
    if (task.tasks) {
      if (errors?.length) recording.addBuildError(path, describeError(errors[0]));
      for (const child of task.tasks) visit(child, path, [...titles, child.name]);
      return;
    }
    const isExcused = ["skip", "todo"].includes(task.mode) || ["skip", "todo"].includes(state);
    if (!isExcused && !STATUSES[state]) {
      stoppedEarly = true;
      return;
    }
    const isExpectedFailure = task.fails && state === "pass";
    const status = isExpectedFailure ? "skipped" : (STATUSES[state] ?? "skipped");
    recording.addTest(path, titles, status, status === "failed" ? describeError(errors?.[0]) : "");
  }

  for (const file of files) visit(file, file.filepath, []);
  recording.save({ stoppedEarly });
}

function describeError(error) {
  if (!error?.message) return explain(error ?? "");
  const frames = error.stacks?.map(({ file, line, column }) => `  at ${file}:${line}:${column}`);
  const text = `${error.name ?? "Error"}: ${error.message}\n${error.diff ?? ""}`;
  return explain(text, frames?.join("\n") || error.stack);
}

module.exports = { watch };
