"""Arrays in, arrays out. All arithmetic is float64.

Symbols: n rows, l features, K terms, ridge b, design matrix P (n × K), targets Y.
"""
