# The two-phase algorithm as q and the number of nodes vary, against quick and full
# least-squares training, on its authors' three-dimensional test function.
# One level passes through every node, but its units narrow as nodes are added, so its error
# between them does not fall. levels.yaml shows the remedy.
name: Two-phase training against least squares

data:
  name: huan
  reader: function
  options: {function: huan}
  sweep: {samples: [250, 500, 1000, 2000]}
  target: value
  test:
    options: {samples: 2000, random_state: 1}

models:
  - name: two-phase
    model: rbf-iterative
    parameters: {levels: 1, smoothing: 0}
    sweep: {q: [0.5, 0.7, 0.9]}
  - name: least squares
    model: rbf-lsq
    parameters: {centers: kmeans, n_centers: 50, kernel: gaussian}
    sweep: {training: [quick, full]}
