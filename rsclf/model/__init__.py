"""A fitted model: a schema, a pipeline and a rule. It needs nothing of the benchmark.

``model.Model`` predicts, and its first step is in ``steps``. ``predict_file`` applies it to a file,
and ``scoring`` says how it did there. ``storage`` saves and loads it with its ``card``, and
``upgrade`` brings an older file up to date.
"""
