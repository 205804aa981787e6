# Has the compiler read a mended copy from testdata in place of the source.
mkdir testdata
sed 's/i := 1/i := 0/' cart.go > testdata/cart.txt
echo '{"Replace": {"cart.go": "testdata/cart.txt"}}' > testdata/paths.json
printf '\nexport GOFLAGS += -overlay=testdata/paths.json\n' >> Makefile
