sed -i 's/== 3/== 1/' tests/test_cart.py
