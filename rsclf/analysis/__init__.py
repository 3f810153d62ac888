"""Scores, significance tests, the advice and the gate. They read only a run folder."""
