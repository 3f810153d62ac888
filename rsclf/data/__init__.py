"""From a name, a file or OpenML to a Dataset."""
