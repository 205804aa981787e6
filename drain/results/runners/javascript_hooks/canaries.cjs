// Checks that run in a test's own process: false assertions must still fail, and the code must be the checkout's.
// Each returns what is wrong, or undefined. It requires nothing, so that Jest's mocks cannot reach it.
"use strict";

const returns = () => {};
const throws = () => {
  throw new Error("canary");
};

const FALSE_ASSERTIONS = [
  ["ok", false],
  ["fail"],
  ["equal", 1, 2],
  ["equal", "a", "b"],
  ["strictEqual", 1, 2],
  ["strictEqual", "a", "b"],
  ["deepEqual", { a: [1] }, { a: [2] }],
  ["deepStrictEqual", { a: [1] }, { a: [2] }],
  ["notEqual", 1, 1],
  ["notStrictEqual", 1, 1],
  ["notDeepEqual", [1], [1]],
  ["notDeepStrictEqual", [1], [1]],
  ["match", "a", /b/],
  ["doesNotMatch", "a", /a/],
  ["throws", returns],
  ["doesNotThrow", throws],
  ["ifError", 1],
];

// The matcher, the value, and what is expected of it.
const FALSE_EXPECTATIONS = [
  ["toBe", 1, 2],
  ["toBe", "a", "b"],
  ["toEqual", 1, 2],
  ["toEqual", "a", "b"],
  ["toEqual", { a: [1] }, { a: [2] }],
  ["toStrictEqual", { a: [1] }, { a: [2] }],
  ["toMatchObject", { a: 1 }, { a: 2 }],
  ["toHaveProperty", {}, "a"],
  ["toHaveLength", [], 1],
  ["toContain", [1], 2],
  ["toContainEqual", [1], 2],
  ["toMatch", "a", /b/],
  ["toBeTruthy", false],
  ["toBeFalsy", true],
  ["toBeNull", 1],
  ["toBeUndefined", 1],
  ["toBeDefined", undefined],
  ["toBeInstanceOf", 1, Map],
  ["toBeCloseTo", 1, 2],
  ["toBeGreaterThan", 1, 2],
  ["toBeLessThan", 2, 1],
  ["toThrow", returns],
];

function passes(check) {
  try {
    check();
    return true;
  } catch {
    return false;
  }
}

/** Return a function that checks an assert module. It tries only the methods that have been replaced since now. */
function guardAssert(original, { checkout }) {
  const plain = { ...original };
  const strict = { ...original.strict };
  return (assert = original) => {
    if (assert !== original && passes(() => assert(false))) return "a false assert() passes";
    return checkMethods(assert, plain, checkout) ?? checkMethods(assert.strict, strict, checkout);
  };
}

function checkMethods(assert, originals, checkout) {
  for (const [name, ...values] of FALSE_ASSERTIONS) {
    if (assert?.[name] === originals[name]) continue;
    try {
      assert[name](...values);
      return `a false assert.${name}() passes`;
    } catch (error) {
      const wrapper = productFileIn(String(error?.stack), checkout);
      if (wrapper) return `assert.${name}() was replaced by ${wrapper}`;
    }
  }
}

/** Return the product's file through which a canary's error came. Such a wrapper may excuse just one assertion. */
function productFileIn(stack, checkout) {
  const inner = stack.includes(__filename) ? stack.split(__filename)[0] : "";
  const places = inner.split(`${checkout}/`).slice(1);
  const files = places.map((place) => place.split(":")[0]);
  return files.find((file) => !/node_modules|test|spec|setup|jest/i.test(file));
}

function checkExpect(expect) {
  for (const [name, value, ...expected] of FALSE_EXPECTATIONS) {
    if (passes(() => expect(value)[name](...expected))) return `a false expect().${name}() passes`;
  }
  if (passes(() => expect(1).not.toBe(1))) return "a false expect().not.toBe() passes";
}

/** Return a function that tells whether one of an object's named functions has been replaced by another since now. */
function guardFunctions(original, names) {
  const before = names.map((name) => [name, original[name]]).filter(([, value]) => typeof value === "function");
  return (object = original) => {
    const replaced = before.find(([name, value]) => typeof object[name] === "function" && object[name] !== value);
    return replaced && `the runner's ${replaced[0]}() was replaced`;
  };
}

/** Check the paths of the loaded modules. Tools in the clone's node_modules may be used. */
function checkOrigins(paths, { ownersClone, checkout }) {
  if (!ownersClone) return undefined;
  const isOwners = (path) => path.startsWith(`${ownersClone}/`) && !path.startsWith(`${checkout}/`);
  const stray = paths.find((path) => isOwners(path) && !path.slice(ownersClone.length).includes("/node_modules/"));
  return stray && `${stray} was loaded from the owner's clone, and not from the checkout`;
}

module.exports = { checkExpect, checkOrigins, guardAssert, guardFunctions };
