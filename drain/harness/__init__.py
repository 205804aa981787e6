"""The harness: all that decides a verdict and is not the product, such as tests, their settings and scripts."""
