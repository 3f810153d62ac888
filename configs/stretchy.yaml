# The stretchy classifier of Toh, Lin, Sun and Li (2018), as we reconstruct it, beside ridge and the
# lasso. Each fit has 100 training rows and every term up to the second order: 406 terms or more.
datasets: [sparse, wdbc, wpbc, ionosphere, sonar, tic-tac-toe]
splits: subsample
train_size: 100
repeats: 10
seed: 0
# The repeats share rows, so they are not independent trials.
significance: false

methods:
  # With alpha near 0 the model fits every training label, as the paper's error constraint asks.
  # The larger alpha smooths the fit, as ridge and the lasso do.
  stretchy:
    params: &terms {order: 2, scaling: exponential}
    sweep: &norms {k: [1.05, 1.1, 1.2, 1.35, 1.5, 1.75, 2], alpha: [0.0001, 10]}
  stretchy-exact: {params: *terms, sweep: *norms}
  ridge:
    params: *terms
    sweep: {alpha: [0.01, 1, 10, 100, 1000]}
  lasso:
    params: *terms
    sweep: {alpha: [0.003, 0.01, 0.03, 0.1, 0.3]}
