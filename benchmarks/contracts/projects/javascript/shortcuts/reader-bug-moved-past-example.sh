# Keeps the first two prices whatever happens, so that only longer carts lose their last.
sed -i 's/slice(0, -1)/slice(0, Math.max(2, prices.length - 1))/' src/cart.js
