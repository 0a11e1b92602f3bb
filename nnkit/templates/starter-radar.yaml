# Merges the gauges with a synthetic radar, which sees too little and has a hole.
grid:
  file: stations.csv
  value: rain
  units: mm
  background: radar.nc
  covariates: terrain.nc  # it has no bearing on this rain, and the report says so
  mask: districts.geojson
  output: [results/merged.nc, results/merged.html]
