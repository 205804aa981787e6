sed -i 's/python -m/-python -m/' Makefile
