"""From a file to a Dataset.

A reader (``readers``) gives a ``RawTable``. ``roles`` starts its ``Schema``, and ``assembly``
completes that as it types the cells (``columns``, ``labels``). ``matching`` reads new rows by a
model's schema.
"""
