# The perceptron, ADALINE, MLP and nearest neighbours on synthetic classes in the plane.
# A line separates the blobs, nearly separates the moons, and is no use on the spirals.
name: Four classifiers

data:
  - {name: blobs, reader: shapes, options: {shape: blobs, noise: 0.3}, target: class}
  - {name: moons, reader: shapes, options: {shape: moons, noise: 0.2}, target: class}
  - {name: spirals, reader: shapes, options: {shape: spirals, noise: 0.1}, target: class}

split: {method: stratified, folds: 5}
seeds: 2

models:
  - perceptron
  - adaline
  - model: mlp
    parameters: {hidden_layer_sizes: [32, 32]}
  - knn
