"""Blind listening tests. Only people can give these scores."""
