# The paper's settings, against order and rho chosen inside each training fold.
datasets: [
  shuttle-landing, bupa, monks-1, monks-2, monks-3, pima, tic-tac-toe, breast-cancer-wisconsin,
  heart, credit-approval, votes, mushroom, wdbc, wpbc, ionosphere, sonar, iris, balance-scale,
  teaching-assistant, new-thyroid, abalone, contraceptive, boston-housing, wine, smoking,
  waveform, thyroid, dna, car, vehicle, soybean-small, nursery, satimage, glass, zoo, segment,
  ecoli, led, yeast, pendigits]
splits: stratified
repeats: 10
folds: 10
seed: 0
metric: accuracy
control: rm-invsig-s
methods:
  rm-invsig:   {params: {order: paper}, preprocessing: paper}
  rm-invsig-s: {params: {order: paper, rho: paper}, preprocessing: paper}
  rm-invsig-tuned:
    use: rm-invsig
    grid:
      order: &orders [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    preprocessing: paper
  rm-invsig-s-tuned:
    use: rm-invsig-s
    grid:
      order: *orders
      rho: &rhos [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45]
    preprocessing: paper
  rm-invsig-s-tuned-rho:
    use: rm-invsig-s
    params: {order: paper}
    grid: {rho: *rhos}
    preprocessing: paper
