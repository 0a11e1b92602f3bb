# A day's temperature on a synthetic island: a cube clipped to its districts, and their means.
# Run it with `nnkit run areas.yaml`.
grid_defaults:
  file: hourly.csv
  stations: stations.csv
  value: temperature
  units: degC
  terrain: terrain.nc
grid:
  - mask: districts.geojson
    output: [results/day.nc, results/day.html]
  - areas: districts.geojson
    output: [results/districts.csv, results/districts.png]
