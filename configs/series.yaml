# The recurrent fuzzy network against models without memory, on two synthetic systems.
name: Recurrent fuzzy network against the others

data:
  # A model sees only u(k) and y(k), although the plant remembers three steps.
  - name: plant
    reader: plant
    target: y
    inputs: u
    series: {lags: [0], horizon: 1}
    split: {column: fold}
  - &mackey-glass
    name: Mackey-Glass
    reader: mackey-glass
    target: x
    series: {lags: [18, 12, 6, 0], horizon: 6}
    split: {method: holdout, test_size: 0.5}
  - <<: *mackey-glass
    name: Mackey-Glass, 14 steps in a chain
    series: {lags: [18, 12, 6, 0], horizon: 6, steps: 14}

seeds: 3

models: [rfnn, mlp, rbf-lsq, knn, adaline]
