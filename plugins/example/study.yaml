data:
  file: synthetic.geojson
  target: temperature
models: [grnn, knn]
metrics: [within_one]
