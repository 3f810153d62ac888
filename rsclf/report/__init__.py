"""Reports. The ``sections`` fill one ``document``, and the ``formats`` write it out."""
