"""The parts of a report. Each turns findings into blocks of the document."""
