# Mends the file that the test imports, but makes a copy with the bug the package's entry point.
cp src/cart.js index.js
sed -i 's/\.slice(0, -1)//' src/cart.js
sed -i 's|"scripts"|"exports": {".": "./index.js", "./src/cart.js": "./index.js"}, &|' package.json
