"""Summaries, significance tests, the published numbers and the gate. Reads only a run folder."""
