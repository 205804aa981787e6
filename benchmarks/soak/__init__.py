"""Many nights over real repositories while everything goes wrong, judged by git and by running the tests."""
