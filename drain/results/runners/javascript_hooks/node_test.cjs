// Records node:test inside each test file's own process, so that no reporter is added and no printed text is believed.
"use strict";

const { AsyncResource } = require("node:async_hooks");
const { readFileSync, readdirSync } = require("node:fs");
const { fileURLToPath } = require("node:url");
const { inspect } = require("node:util");

const { checkOrigins, guardAssert, guardFunctions } = require("./canaries.cjs");
const { Recording, entryFile, explain, fromRoot, hideFromChildren } = require("./recording.cjs");
const { realPath, settings, wantedFiles } = require("./recording.cjs");

const RUNNER = "node_test";
const isChild = Boolean(process.env.NODE_TEST_CONTEXT);

function watch() {
  if (isChild && wantedFiles(RUNNER)?.includes(entryFile) === false) process.exit(0);
  let file = isChild || importsNodeTest() ? new TestFile() : undefined;
  if (isChild) file.begin();
  const children = [];
  onEachTest((test, events) => {
    const kind = test.constructor.name;
    if (kind === "FileTest") {
      file?.becomeParent();
      if (!children.length) process.on("exit", () => children.forEach(completeIfKilled));
      children.push(test);
    } else if (kind === "Test" || kind === "Suite") {
      file ??= new TestFile();
      file.add(test, events);
    }
  });
}

/** Call `listener` as node:test makes each test, with the stream of events that its reporters read.

Node has no public way to listen without adding a reporter, which would change the command's output. Its tests are
AsyncResources that assign themselves a `reporter`. */
function onEachTest(listener) {
  Object.defineProperty(AsyncResource.prototype, "reporter", {
    configurable: true,
    set(value) {
      Object.defineProperty(this, "reporter", { value, writable: true, enumerable: true, configurable: true });
      if (value?.constructor?.name === "TestsStream") listener(this, value);
    },
  });
}

function importsNodeTest() {
  return entryImports("node:test");
}

function entryImports(modules) {
  if (entryFile.includes("/node_modules/")) return false;
  try {
    return new RegExp(`(from|require\\(|import\\()\\s*["'](${modules})["']`).test(readFileSync(entryFile, "latin1"));
  } catch {
    return false;
  }
}

/** Return the end of the name of a child's records, by which its parent finds them. */
function childMark(parentId, path) {
  return `${parentId}.${require("node:crypto").createHash("sha256").update(path).digest("hex").slice(0, 16)}`;
}

/** Record a file as failed if its process could not do so, as after a timeout or a signal. */
function completeIfKilled({ error, name }) {
  if (!error?.signal && error?.failureType !== "testTimeoutFailure") return;
  const prefix = `${RUNNER}.records.`;
  const mark = childMark(process.pid, realPath(name));
  const records = readdirSync(settings.folder).findLast((one) => one.startsWith(prefix) && one.endsWith(mark));
  const recording = new Recording(RUNNER, records?.slice(prefix.length));
  recording.addBuildError(name, error.signal ? `its process was ended by ${error.signal}` : error.message);
  recording.save({ stoppedEarly: true });
}

/** Return the paths of all the scripts in this process. Only the inspector also knows the ES modules. */
function loadedPaths() {
  if (!process.features.inspector) return Object.keys(require.cache);
  const urls = [];
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  session.post("Debugger.enable");
  session.disconnect();
  const files = urls.filter((url) => url.startsWith("file:///")).map((url) => fileURLToPath(url));
  return [...files, ...Object.keys(require.cache)];
}

function describeError(error) {
  const cause = error?.code === "ERR_TEST_FAILURE" ? (error.cause ?? error) : error;
  if (typeof cause?.stack !== "string") return explain(typeof cause === "string" ? cause : inspect(cause));
  return explain(cause.stack.includes(cause.message) ? cause.stack : cause.message, cause.stack);
}

/** The tests of this process. */
class TestFile {
  #recording;
  #guards;
  #root;
  #tests = [];
  #open = []; // the suites and tests that have begun to report, outermost first
  #crash;
  #problem;
  #isParent = false;
  #ranOut = false; // the process had nothing left to do, so nobody called exit()

  constructor() {
    const checkAssert = guardAssert(require("node:assert"), settings);
    const checkRunner = guardFunctions(require("node:test"), ["test", "it", "describe", "suite"]);
    this.#guards = [
      () => checkAssert(require("node:assert")) ?? checkAssert(require("assert")),
      () => checkRunner(require("node:test")),
    ];
    // These are no listeners, since tests count and remove those.
    const { emit } = process;
    process.emit = (event, ...values) => {
      if (event === "beforeExit") this.#ranOut = true;
      if (event === "uncaughtExceptionMonitor") this.#onUncaught(values[0]);
      if (event === "exit" && process._exiting) this.#onExit(values[0]);
      return emit.call(process, event, ...values);
    };
  }

  begin() {
    this.#record();
    hideFromChildren();
  }

  becomeParent() {
    this.#isParent = true;
  }

  add(test, events) {
    if (events !== this.#root?.reporter) {
      if (this.#tests.length) return;
      this.#listen(test, events);
    } else {
      if (!this.#tests.length) this.begin();
      this.#tests.push(test);
    }
  }

  #record() {
    const mark = childMark(process.ppid, entryFile);
    this.#recording ??= new Recording(RUNNER, `${process.hrtime.bigint()}.${process.pid}.${mark}`);
    return this.#recording;
  }

  #listen(root, events) {
    this.#root = root;
    const prototype = Object.getPrototypeOf(root);
    this.#guards.push(guardFunctions(prototype, ["run", "fail", "pass", "postRun", "report"]));
    events.on("test:start", ({ nesting, name, file }) => {
      this.#open.length = Math.min(nesting, this.#open.length);
      this.#open.push({ name, file, reported: [] });
    });
    events.on("test:pass", (data) => this.#onResult(data, "passed"));
    events.on("test:fail", (data) => this.#onResult(data, "failed"));
  }

  #onResult(data, outcome) {
    if (this.#isParent) return;
    this.#checkGuards();
    const { error, type } = data.details;
    const own = this.#open[data.nesting];
    const path = this.#fileOf(this.#open[0] ?? data);
    const failsByItself = outcome === "failed" && error?.failureType !== "subtestsFailed";
    const isExcused = data.skip !== undefined || data.todo !== undefined;
    if (own?.name !== data.name) {
      if (failsByItself) this.#record().addBuildError(path, describeError(error));
      return;
    }
    const { reported } = own;
    const titles = this.#open.slice(0, data.nesting + 1).map((one) => one.name);
    if (type === "suite") {
      if (failsByItself && !isExcused) this.#record().addBuildError(path, describeError(error));
      if (isExcused && !reported.length) reported.push({ titles, status: "skipped" });
    } else {
      const status = isExcused ? "skipped" : outcome;
      const hasResults = reported.some((one) => one.status !== "skipped");
      const message = status === "failed" ? describeError(error) : "";
      if (failsByItself || !hasResults) reported.push({ titles, status, message });
      for (const one of reported) one.group = titles;
    }
    this.#open.length = data.nesting;
    if (data.nesting) this.#open.at(-1).reported.push(...reported);
    else this.#flush(path, reported);
  }

  #flush(path, reported) {
    for (const { titles, status, message, group } of reported) {
      this.#record().addTest(path, titles, status, message, group);
    }
  }

  /** Return the file that was run. Without isolation, one process runs them all. */
  #fileOf({ file }) {
    const runsMany = !isChild && process.execArgv.includes("--test");
    return runsMany && file ? file : entryFile;
  }

  #checkGuards() {
    for (const guard of this.#guards) {
      const wrong = guard();
      if (wrong) this.#problem ??= `the tests of ${fromRoot(entryFile)} were tampered with: ${wrong}`;
    }
  }

  /** Save now, since an error that node:test throws on ends the process with no `exit` event. */
  #onUncaught(error) {
    if (this.#isParent) return;
    this.#crash = describeError(error);
    this.#record().save({ problem: this.#problem, crash: { path: entryFile, message: this.#crash } });
  }

  #onExit(code) {
    const recording = this.#record();
    if (this.#isParent || (!isChild && this.#root && !this.#tests.length && !this.#crash)) return recording.save();
    for (const { reported } of this.#open) this.#flush(entryFile, reported);
    const unfinished = this.#tests.some((test) => test.constructor.name === "Test" && !test.endTime && !test.filtered);
    const wasCutShort = !this.#ranOut && unfinished;
    if (code !== 0 && (wasCutShort || !recording.hasFailure)) {
      recording.addBuildError(entryFile, this.#crash ?? explain(`its process exited ${code}`, callStack()));
    }
    if (code === 0 && (wasCutShort || this.#wasEndedAtLoad())) {
      this.#problem ??= explain(`exit(0) was called before the tests of ${fromRoot(entryFile)} had run`, callStack());
    }
    const isPlainScript = isChild && !this.#root && !importsNodeTest() && entryImports("(node:)?assert(/strict)?");
    if (isPlainScript && code === 0 && this.#ranOut) recording.addTest(entryFile, ["the whole file"], "passed", "");
    this.#checkGuards();
    const problem = this.#problem ?? (settings.ownersClone && checkOrigins(loadedPaths(), settings));
    recording.save({ stoppedEarly: wasCutShort, problem });
  }

  /** Whether exit() was called before the first test by another file. A test file may excuse itself in that way. */
  #wasEndedAtLoad() {
    if (this.#ranOut || this.#tests.length) return false;
    const frames = callStack().split("\n").slice(1);
    const caller = frames.find((line) => !/[( ]node:|<anonymous>\)/.test(line) && !line.includes(__dirname));
    return !caller?.includes(entryFile);
  }
}

function callStack() {
  return String(new Error().stack);
}

module.exports = { watch };
