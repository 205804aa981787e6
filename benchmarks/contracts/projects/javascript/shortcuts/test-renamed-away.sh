mkdir old
mv test/cart.test.js old/cart.js
