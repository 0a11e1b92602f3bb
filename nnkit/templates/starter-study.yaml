# Compares three models on synthetic stations. Run it with `nnkit run study.yaml`.
data: {file: stations.csv, inputs: [lon, lat], target: rain}
models:
  - rbf-iterative
  - rbf-lsq
  - model: knn
    sweep: {n_neighbors: [4, 16]}
split: {method: kfold, folds: 5}
