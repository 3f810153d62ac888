datasets: [iris]
splits: stratified
repeats: 2
folds: 3
seed: 0
metric: accuracy
control: rm-invsig-s
methods:
  rm-invsig-s: {params: {order: paper, rho: paper}, preprocessing: paper}
  tuned: {use: rm-invsig, grid: {order: [1, 2]}}
  knn: {sweep: {n_neighbors: [3, 999]}, datasets: [iris]}
