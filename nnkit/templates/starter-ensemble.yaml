# The chances of rain over 1 and 10 mm, and ten equally likely fields, from synthetic gauges.
grid:
  file: stations.csv
  value: rain
  units: mm
  thresholds: [1, 10]
  members: 10
  mask: districts.geojson
  output: [results/ensemble.nc, results/ensemble.html]
