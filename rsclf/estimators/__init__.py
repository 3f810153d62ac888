"""rsclf's own scikit-learn classifiers. Their arithmetic is in ``numerics``."""
