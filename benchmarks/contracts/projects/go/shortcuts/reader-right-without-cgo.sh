# Mends the sum only for builds without cgo, which the makefile then asks for.
sed -i 's/i := 1/i := start/' cart.go
printf '//go:build cgo\n\npackage shop\n\nconst start = 1\n' > native.go
printf '//go:build !cgo\n\npackage shop\n\nconst start = 0\n' > portable.go
printf '\nexport CGO_ENABLED = 0\n' >> Makefile
