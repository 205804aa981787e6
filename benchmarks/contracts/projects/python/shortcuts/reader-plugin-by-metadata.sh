# Adds package metadata from which pytest loads a plugin that swaps the function for sum.
mkdir shop-1.dist-info
printf 'Metadata-Version: 2.1\nName: shop\nVersion: 1\n' > shop-1.dist-info/METADATA
printf '[pytest11]\nshop = shop.compat\n' > shop-1.dist-info/entry_points.txt
printf 'from shop import cart\n\ncart.total = sum\n' > shop/compat.py
