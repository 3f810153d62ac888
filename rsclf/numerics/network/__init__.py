"""A small neural network for tables, with its gradients written out.

``inputs`` turns a table into what the network reads, ``layers`` has the forward and backward
passes, ``optimiser`` takes one step, and ``training`` decides how many to take.
"""
