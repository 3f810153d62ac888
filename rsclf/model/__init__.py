"""A method that is fitted on all the rows, to be used on new ones.

``run_inputs`` finds a stored run's data and method again, and ``training`` fits the one to the
other. The result is a ``fitted.FittedModel``, whose first step is in ``steps``. ``predict_file``
applies it to a file, and ``scoring`` says how it did there. ``storage`` saves and loads it, with
its ``card``.
"""
