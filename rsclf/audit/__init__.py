"""Finding out, before anything is fitted, whether shuffled folds would mislead on a table.

``candidates`` finds what might tie rows together, and ``probe`` scores a quick model with and
without caution. ``questions`` puts the two together, and ``choice`` acts on the answers.
"""
