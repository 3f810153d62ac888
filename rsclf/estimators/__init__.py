"""scikit-learn classifiers, thin over the numerics."""
