# Every built-in model with its defaults, beside SciPy and scikit-learn, on synthetic data.
# The last two models need the sklearn extra.
name: All models

data:
  - {name: smooth, reader: function, options: {function: franke}, target: value}
  - {name: noisy, reader: function, options: {function: peaks, noise: 0.3}, target: value}
  - {name: five inputs, reader: function, options: {function: friedman, noise: 1}, target: value}
  - {name: stations, file: data/synthetic-stations.csv, inputs: [lon, lat], target: rain}
  - {name: moons, reader: shapes, options: {noise: 0.2}, target: class}
  - name: Mackey-Glass
    reader: mackey-glass
    target: x
    series: {lags: [18, 12, 6, 0], horizon: 6}
    split: {folds: 5, test_size: 0.1}

split: {folds: 5}

models:
  - {model: rbf-iterative, only: &numbers [smooth, noisy, five inputs, stations, Mackey-Glass]}
  - {model: rbf-local, only: *numbers}
  - rbf-lsq
  - knn
  - mlp
  - adaline
  - {model: perceptron, only: moons}
  - {model: rfnn, only: Mackey-Glass}
  - name: thin-plate spline
    model: scipy-rbf
    scale: standard
    tune: {smoothing: [0, 0.01, 0.1, 1, 10]}
    only: *numbers
  - name: random forest
    model: sklearn
    parameters: {estimator: RandomForestRegressor}
    only: *numbers
  - name: support vectors
    model: sklearn
    parameters: {estimator: SVC}
    scale: standard
    tune: {options.C: [0.1, 1, 10, 100]}
    only: moons
