# One level of Gaussian units against several, with SciPy's thin-plate spline for scale.
name: One level against several

data:
  - name: Franke, uniform nodes
    reader: function
    options: {function: franke}
    sweep: {samples: [300, 1000, 3000]}
    target: value
    test: &fresh
      options: {samples: 4000, nodes: random, random_state: 1}
  - name: Franke, clustered nodes
    reader: function
    options: {function: franke, nodes: clustered, samples: 3000}
    target: value
    test: *fresh

models:
  - name: one level
    model: rbf-iterative
    parameters: {levels: 1, smoothing: 0}
  - name: several levels
    model: rbf-iterative
    parameters: {smoothing: 0}
  - name: thin-plate spline
    model: scipy-rbf
