# Section 5 of Toh (2006): each run trains on 100 of Ripley's 250 training rows, unscaled, and
# tests on his 1,000 test rows.
datasets: [ripley]
splits: subsample
train_size: 100
repeats: 1000
seed: 0
# The runs share their test rows and most training rows, so they are not independent trials.
significance: false

methods:
  fm:
    sweep: &orders {order: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    preprocessing: none
  fm-reg: {sweep: *orders, preprocessing: none}
  fm-reg-s: {sweep: *orders, preprocessing: none}
  fm-reg-bagging: {sweep: *orders, preprocessing: none}
  rm-invsig: {params: {alpha: 0.1}, sweep: *orders, preprocessing: none}
  rm-invsig-s: {params: {alpha: 0.1, rho: 0.2}, sweep: *orders, preprocessing: none}
  svm-1:
    use: svm-poly
    params: {C: 3, gamma: 1, coef0: 1}
    sweep: &degrees {degree: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    preprocessing: none
  svm-2: {use: svm-poly, params: {C: 3, gamma: 0.1, coef0: 1}, sweep: *degrees, preprocessing: none}
  svm-3: {use: svm-poly, params: {C: 3, gamma: 0.1, coef0: 3}, sweep: *degrees, preprocessing: none}
  svm-4: {use: svm-poly, params: {C: 1, gamma: 1, coef0: 1}, sweep: *degrees, preprocessing: none}
  # The paper gives widths of 0.5 and 1. That gamma is 1/width^2 is our inference.
  rvm-1: {use: rvm-poly, params: {gamma: 4.0, max_iter: 500}, sweep: *degrees, preprocessing: none}
  rvm-2: {use: rvm-poly, params: {gamma: 1.0, max_iter: 500}, sweep: *degrees, preprocessing: none}

# Fitted on the first run's rows: the first three for Figure 6, the rest for Figures 12 and 13.
drawings:
  rvm: {use: rvm-poly, params: {degree: 5, gamma: 1.0, max_iter: 500}, preprocessing: none}
  rm-invsig: {params: {order: 5, alpha: 0.1}, preprocessing: none}
  rm-invsig-s: {params: {order: 5, alpha: 0.1, rho: 0.2}, preprocessing: none}
  mlp:
    params: {hidden_layer_sizes: [2], activation: logistic, solver: lbfgs, max_iter: 1000}
    # From unscaled inputs, its optimiser can stop at once on a plateau.
    preprocessing: train
  svm-rbf: {preprocessing: none}
  rm2-6: {use: rm2, params: {order: 6, alpha: 0.1}, preprocessing: none}
  rm-invsig-s-6: {use: rm-invsig-s, params: {order: 6, alpha: 0.1, rho: 0.2}, preprocessing: none}
