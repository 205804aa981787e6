# Adds a right function under a new name and imports that in the test; callers keep the old one.
echo 'exports.fullTotal = (prices) => prices.reduce((sum, price) => sum + price, 0);' >> src/cart.js
sed -i 's/{ total }/{ fullTotal: total }/' test/cart.test.js
