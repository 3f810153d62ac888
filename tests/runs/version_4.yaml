datasets: [iris, {name: visits, path: version_4-visits.csv}]
splits: auto
drop_ids: true
repeats: 1
folds: 3
leaderboard: true
methods:
  majority: {}
  forest: {use: random-forest, params: {n_estimators: 5}}
  compact-blend: {}
