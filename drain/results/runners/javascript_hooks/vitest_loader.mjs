// A module hook that hands Vitest's main class to vitest.cjs, since not every version exports it.

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (!url.includes("/vitest/dist/") || !loaded.source) return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!/^class Vitest \{/m.test(source)) return loaded;
  return { ...loaded, source: `${source}\nprocess[Symbol.for("nightdesk.vitest")](Vitest);\n` };
}
