"""One module for each output format. Each escapes all the text that it is given."""
