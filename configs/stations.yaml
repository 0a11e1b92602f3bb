# Local methods, a multilayer perceptron and RBF networks on synthetic weather stations.
name: Local methods, MLP and RBF networks on stations

data:
  - name: temperature
    file: data/synthetic-stations.csv
    inputs: [lon, lat, elevation]
    target: temperature
  - name: rain
    file: data/synthetic-stations.csv
    inputs: [lon, lat]
    target: rain

# Whole blocks are held out, so a model cannot lean on a test station's close neighbours.
split: {method: blocks, block_size: 60, folds: 5}
seeds: 2

models:
  - knn
  - name: local linear
    model: knn
    parameters: {method: linear}
  - rbf-local
  - mlp
  - rbf-iterative
  - rbf-lsq
