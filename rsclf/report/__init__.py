"""Rendering: ``sections`` and ``figures`` fill one document, and ``formats`` write it out."""
