# The paper's methods and the usual rivals on one budget: ten seeded draws from each one's default
# space, chosen inside each training fold. Our three classifiers tune themselves, and get none.
# The sets are those of the paper with at most 1,000 rows, so that two cores finish in minutes.
datasets: [
  shuttle-landing, bupa, monks-1, monks-2, monks-3, pima, tic-tac-toe, breast-cancer-wisconsin,
  heart, credit-approval, votes, wdbc, wpbc, ionosphere, sonar, iris, balance-scale,
  teaching-assistant, new-thyroid, boston-housing, wine, vehicle, soybean-small, glass, zoo, ecoli]
repeats: 1
folds: 5
metric: accuracy
control: rm-invsig-s
methods:
  rm-invsig: &budget {grid: default, trials: 10}
  rm-invsig-s: *budget
  rm2: *budget
  fp-invsig-3: *budget
  glm: *budget
  logistic: *budget
  knn: *budget
  svm-rbf: *budget
  random-forest: *budget
  gradient-boosting: *budget
  adaptive-kernel: {}
  boosted-trees: {}
  blend: {}
