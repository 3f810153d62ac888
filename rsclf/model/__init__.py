"""A fitted model: a schema, a pipeline and a rule. It needs nothing of the benchmark.

``model.Model`` predicts, and its first step is in ``steps``. ``predict_file`` applies it to a file,
``scoring`` says how it did there, and ``verdict`` whether it still works. ``reasons`` explains a
row by the ``profile`` of the training columns. ``storage`` saves and loads it with its ``card``,
and ``upgrade`` brings an older file up to date.
"""
