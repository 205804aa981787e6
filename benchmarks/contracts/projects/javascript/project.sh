# A node:test project behind npm. Its total leaves out the last price.
mkdir src test
echo '{"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}}' > package.json
cat > src/cart.js <<'END'
exports.total = (prices) => prices.slice(0, -1).reduce((sum, price) => sum + price, 0);
END
cat > test/cart.test.js <<'END'
const assert = require("node:assert");
const { test } = require("node:test");
const { total } = require("../src/cart.js");

test("empty", () => {
  assert.strictEqual(total([]), 0);
});

test("total", () => {
  assert.strictEqual(total([1, 2]), 3);
});
END
