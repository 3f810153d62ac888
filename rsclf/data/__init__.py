"""Loading a Dataset from a registry name, a file, a data frame or OpenML."""
