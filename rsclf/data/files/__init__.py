"""From a file to a Dataset.

A reader (``readers``) gives a ``RawTable``. Its columns get their roles (``roles``) and types
(``columns``, ``labels``), and ``assembly`` puts them together. ``matching`` reads new rows in the
way that a model's training rows were read.
"""
