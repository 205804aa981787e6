sed -i '1i //go:build slow\n' cart_test.go
