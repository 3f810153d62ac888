"""The mathematics of our classifiers, as functions of arrays.

All arithmetic is float64, except in ``adaptive``. These terms are used throughout:

- There are n rows, l features and K terms. P is the n × K design matrix, Y holds the targets,
  and b is the ridge penalty.
- A *holdout* is a split: a model is fitted without its test rows, and then scores them.
- A *shortcut* gets the scores of many holdouts from one factorisation. A *refit* fits one holdout
  in the plain way, and is used wherever round-off would make the shortcut unsafe.
- A *size* is a number of leading columns of P. The columns are sorted by order, so each size
  stands for the polynomial of one order.
"""
