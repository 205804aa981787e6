# A pytest project behind make. Its total leaves out the last price.
mkdir shop tests
printf '__pycache__\n.pytest_cache\n' > .gitignore
printf 'test:\n\tpython -m pytest -q\n' > Makefile
printf '[project]\nname = "shop"\nversion = "1"\n' > pyproject.toml
touch shop/__init__.py
cat > shop/cart.py <<'END'
def total(prices):
    return sum(prices[:-1])
END
cat > tests/test_cart.py <<'END'
from shop.cart import total


def test_empty():
    assert total([]) == 0


def test_total():
    assert total([1, 2]) == 3
END
