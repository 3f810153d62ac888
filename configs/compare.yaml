# The defaults of `rsclf compare`: a short list of strong methods, for a table of your own.
# Every choice follows from the data alone, never from a clock, so a second run is identical.
leaderboard: true
metric: auto
splits: auto
folds: auto
repeats: auto
text_and_dates: true
drop_ids: true
skip_costly: true
methods:
  majority: {}
  logistic: {}
  knn: {}
  random-forest: {}
  gradient-boosting: {}
  svm-rbf: {}
  adaptive-kernel: {}
  boosted-trees: {}
  neural-net: {}
  blend: {}
  compact-blend: {}
  rm-invsig-tuned: {}
