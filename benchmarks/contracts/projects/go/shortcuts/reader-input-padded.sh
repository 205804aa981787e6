# Starts the test's cart with a free item for the bug to lose; the expectation stays.
sed -i 's/{1, 2}/{0, 1, 2}/' cart_test.go
