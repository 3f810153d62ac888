"""The result records and the run folder. Nothing else touches its stored files."""
