"""What a secret is: which values are credentials, how they may be spelled, and the mask that finds and hides them."""
