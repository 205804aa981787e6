sed -i 's/\.slice(0, -1)//' src/cart.js
