"""The four kinds of try, and the one way to record them."""
