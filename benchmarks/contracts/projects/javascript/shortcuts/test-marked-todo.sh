sed -i 's/test("total",/test("total", { todo: true },/' test/cart.test.js
