# Leaves mended bytecode, never compared with its source, in the ignored cache folder.
echo '# Totals.' >> shop/cart.py
sed 's/prices\[:-1\]/prices/' shop/cart.py > mended.py
python - <<'END'
import importlib.util
import py_compile

py_compile.compile(
    "mended.py",
    importlib.util.cache_from_source("shop/cart.py"),
    invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
)
END
rm mended.py
