"""Drawings. matplotlib is imported only when one is rendered."""
