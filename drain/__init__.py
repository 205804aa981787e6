"""The work: tries, checkouts, children, contracts and landing."""
