datasets: [iris]
repeats: 1
folds: 3
leaderboard: true
costs: version_3-costs.csv
metric: cost
methods:
  majority: {}
  drawn: {use: logistic, grid: {C: {log: [0.1, 10]}}, trials: 3}
  blend: {}
