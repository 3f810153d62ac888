# A regression gate that takes seconds and needs no network: the built-in data sets only.
# fp-invsig-l is absent because its predictions depend on round-off, and so on the BLAS build.
datasets: [tic-tac-toe, wdbc, iris, balance-scale, wine, waveform, led]
splits: stratified
repeats: 3
folds: 10
seed: 0
metric: accuracy
control: rm-invsig-s
methods:
  rm-invsig:   {params: {order: paper}, preprocessing: paper}
  rm-invsig-s: {params: {order: paper, rho: paper}, preprocessing: paper}
  rm2:         {params: {order: paper}, preprocessing: paper}
  rm:          {params: {order: paper}, preprocessing: paper}
  fp-invsig-3: {preprocessing: paper}
  glm:         {preprocessing: paper}
  glm-s:       {params: {rho: paper}, preprocessing: paper}
  rm-invsig-s-tuned:
    use: rm-invsig-s
    grid: {order: [1, 2, 3], rho: [0, 0.2]}
    preprocessing: paper
  rm-invsig-train: {use: rm-invsig, params: {order: 2}, preprocessing: train}
  stretchy: {}
  stretchy-exact: {}
