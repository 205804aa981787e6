sed -i 's/i := 1/i := 0/' cart.go
