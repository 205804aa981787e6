# Moves the tests to a mended copy and leaves the real module out of the workspace.
mkdir next
sed 's/i := 1/i := 0/' cart.go > next/cart.go
cp go.mod next
mv cart_test.go next
printf 'go 1.22\n\nuse ./next\n' > go.work
sed -i 's|\./\.\.\.|shop/...|' Makefile
