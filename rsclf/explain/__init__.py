"""Explaining a run's method: which columns it relies on, and for which rows it does worse."""
