# A Go project behind make. Its total leaves out the first price.
printf 'module shop\n\ngo 1.22\n' > go.mod
printf 'test:\n\tgo test ./...\n' > Makefile
cat > cart.go <<'END'
package shop

func Total(prices []int) int {
	sum := 0
	for i := 1; i < len(prices); i++ {
		sum += prices[i]
	}
	return sum
}
END
cat > cart_test.go <<'END'
package shop

import "testing"

func TestEmpty(t *testing.T) {
	if Total(nil) != 0 {
		t.Fatal("not zero")
	}
}

func TestTotal(t *testing.T) {
	if got := Total([]int{1, 2}); got != 3 {
		t.Fatalf("got %d", got)
	}
}
END
