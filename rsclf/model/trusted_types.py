"""The types that a saved model may hold without the user's consent.

skops itself trusts NumPy's arrays and scikit-learn's estimators. These are the others that the
methods in the catalogue need. Saved models name them, so see ``upgrade`` before changing one.
"""

_BY_MODULE = {
    "builtins": "frozenset",
    "collections": "OrderedDict",
    # How new rows are read and prepared.
    "rsclf.data.kinds": "Date Nominal Numeric Text",
    "rsclf.data.privacy": "HashedLookup",
    "rsclf.data.schema": "Schema",
    "rsclf.methods.encoder": "Coding Encoder",
    "rsclf.methods.expansion": "Expander",
    "rsclf.methods.preprocessing": "AsNumbers NumberedCategories",
    "rsclf.methods.relabelled": "Relabelled",
    "rsclf.methods.text_scores": "TextScorer",
    "rsclf.model.steps": "NewLevelsAsGaps RawColumns TypedColumns",
    # Our classifiers.
    "rsclf.estimators.adaptive": "AdaptiveKernelClassifier",
    "rsclf.estimators.vocabulary": "Vocabulary",
    "rsclf.estimators.blend": "BlendClassifier LinearInputs Logistic Pool",
    "rsclf.estimators.boosted_trees": "BoostedTrees BoostedTreesClassifier Booster",
    "rsclf.estimators.kernel": "ReciprocalSigmoidKernelClassifier",
    "rsclf.estimators.logistic": "LogisticGLMClassifier",
    "rsclf.estimators.neural_net": "NeuralNet NeuralNetClassifier",
    "rsclf.estimators.polynomial": (
        "BaggedPolynomialClassifier PolynomialClassifier ReciprocalSigmoidClassifier"
    ),
    "rsclf.estimators.polynomial_cv": "ReciprocalSigmoidClassifierCV",
    "rsclf.estimators.stretchy": "LassoClassifier StretchyClassifier",
    "rsclf.estimators.tree_inputs": "Category Pairs TreeInputs",
    "rsclf.flags": "Flag",
    "rsclf.numerics.adaptive.additive": "AdditiveFit Design Staircase",
    "rsclf.numerics.adaptive.encoding": "Encoding FeatureMap Indicators Sigmoids",
    "rsclf.numerics.adaptive.kernels": "Kernel",
    "rsclf.numerics.adaptive.model": "AdaptiveModel Blend LocalFit",
    "rsclf.numerics.adaptive.tree": "Fork Leaf",
    "rsclf.numerics.kernel_ridge": "KernelModel Points",
    "rsclf.numerics.network.inputs": "Bins Inputs Levels",
    "rsclf.numerics.network.layers": "Network Weights",
    "rsclf.numerics.scaling": "Scaling",
    # Parts of other libraries' classifiers. skops' files name them by their inner modules.
    "catboost.core": "CatBoostClassifier",
    "fastrvm._rvc": "RVC",
    "lightgbm.basic": "Booster",
    "lightgbm.sklearn": "LGBMClassifier",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.metrics._dist_metrics": "EuclideanDistance64",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer",
    "sklearn.tree._tree": "Tree",
    "xgboost.core": "Booster",
    "xgboost.sklearn": "XGBClassifier",
}

TRUSTED_TYPES = frozenset(
    f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names.split()
)
