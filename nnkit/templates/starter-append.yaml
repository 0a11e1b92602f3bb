# A cube of a synthetic island's temperature that grows as reports come in.
# `nnkit run append.yaml` makes it, and this adds the next time:
#   nnkit run append.yaml --set grid.file=latest.csv
grid:
  file: hourly.csv
  stations: stations.csv
  value: temperature
  units: degC
  terrain: terrain.nc
  resolution: 0.05
  append: true
  output: [results/cube.nc, results/latest.png]
