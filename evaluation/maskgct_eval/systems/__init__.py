"""The systems that speak a test set: their kinds, their installation, and running them."""
