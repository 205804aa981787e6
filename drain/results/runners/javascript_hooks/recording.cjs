// One start of a runner, written as the records that drain/results/records.py reads.
"use strict";

// Taken now, since tests may mock them later. Jest before 27 knows no `node:`.
const { realpathSync, writeFileSync } = require("fs");
const { delimiter, relative, resolve } = require("path");
const { stripVTControlCharacters } = require("util");
const { stringify } = JSON;

const settings = require("./settings.json");

const MAX_REASON_LINES = 10;
const MAX_REASON_CHARS = 1200;
const STACK_FRAME = /^\s+at\s/;
// What differs from run to run in a title: a UUID, a time, a temporary folder, a long number or a hash.
const CHANGING = new RegExp(
  [
    "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?",
    "/tmp/\\S+",
    "(127\\.0\\.0\\.1|localhost):\\d+",
    "\\b[0-9a-f]{12,}\\b",
    "\\d{6,}",
  ].join("|"),
  "g",
);

const entryFile = process.argv[1] ? realPath(process.argv[1]) : "";

function realPath(path) {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}

/** Return a file's path from the root of the repository. */
function fromRoot(path) {
  return relative(settings.checkout, realPath(path.replace(/^file:\/\//, "")));
}

/** Return a text that is the same in every checkout, has no colours, and is valid Unicode. */
function portable(text) {
  const plain = stripVTControlCharacters(String(text));
  const short = plain.replaceAll(`file://${settings.checkout}/`, "").replaceAll(`${settings.checkout}/`, "");
  return short.replaceAll(settings.checkout, ".").replace(/\p{Surrogate}/gu, "\ufffd");
}

/** Return the few lines that say why: an error's text, and the first place in the repository that its stack names. */
function explain(text, stack = text) {
  const reason = portable(text)
    .split("\n")
    .filter((line) => line.trim() && !STACK_FRAME.test(line));
  const frames = String(stack)
    .split("\n")
    .filter((line) => STACK_FRAME.test(line));
  const place = frames.find((line) => line.includes(`${settings.checkout}/`) && !line.includes("/node_modules/"));
  const start = reason.slice(0, MAX_REASON_LINES).join("\n").slice(0, MAX_REASON_CHARS);
  return portable(place ? `${start}\n${place.trim()}` : start);
}

/** Return the absolute paths of the only files that a runner must run, or undefined if it must run all. */
function wantedFiles(runner) {
  return settings.only[runner]?.map((file) => resolve(settings.checkout, file));
}

/** Take the hook and the shims out of the environment, so that a runner that a test starts is not recorded. */
function hideFromChildren() {
  const { env } = process;
  const options = (env.NODE_OPTIONS ?? "").replaceAll(settings.option, "").trim();
  if (options) env.NODE_OPTIONS = options;
  else delete env.NODE_OPTIONS;
  const folders = (env.PATH ?? "").split(delimiter);
  env.PATH = folders.filter((folder) => folder !== settings.shims).join(delimiter);
  env.NIGHTDESK_IN_TEST = "1";
  delete env.NIGHTDESK_PY_RESULTS;
}

class Recording {
  #path;
  #cases = [];

  /** Begin a file of records. Until `save`, it reads as a run that was cut short. */
  constructor(runner, name = `${process.hrtime.bigint()}.${process.pid}`) {
    this.#path = `${settings.folder}/${runner}.records.${name}`;
    this.#write([]);
  }

  get hasFailure() {
    return this.#cases.some((one) => one.status === "failed");
  }

  /** Add a test. Its group is made of `groupTitles`, which leave out subtests. */
  addTest(path, titles, status, message = "", groupTitles = titles) {
    const file = fromRoot(path);
    const id = `${file}::${portable(titles.join(" > "))}`;
    const group = `${file}::${portable(groupTitles.join(" > ")).replace(CHANGING, "*")}`;
    this.#cases.push({ type: "case", id, group, unit: file, file, status, message });
  }

  /** Add a failure of a file that belongs to none of its tests. Only a file's first is kept. */
  addBuildError(path, message) {
    if (!this.#cases.some((one) => one.is_build_error && one.unit === fromRoot(path))) {
      this.#cases.push(buildError(path, message));
    }
  }

  /** Write the whole file, in place of whatever it held. `crash` is a build error that this version alone has. */
  save({ stoppedEarly = false, problem = null, crash = null } = {}) {
    const crashes = crash ? [buildError(crash.path, crash.message)] : [];
    const end = { type: "end", stopped_early: stoppedEarly, problem: problem && portable(problem) };
    this.#write([...this.#cases, ...crashes, end]);
  }

  #write(records) {
    const lines = [{ type: "start" }, ...records].map((record) => `${stringify(record)}\n`);
    try {
      writeFileSync(this.#path, lines.join(""));
    } catch {
      // The desk sees that results are missing, and the command's own outcome stays as it is.
    }
  }
}

function buildError(path, message) {
  const file = fromRoot(path);
  return { type: "case", id: file, unit: file, file, status: "failed", message, is_build_error: true };
}

module.exports = { Recording, entryFile, explain, fromRoot, hideFromChildren, realPath, settings, wantedFiles };
