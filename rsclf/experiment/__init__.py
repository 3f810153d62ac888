"""From a config and data sets to a filled run folder."""
