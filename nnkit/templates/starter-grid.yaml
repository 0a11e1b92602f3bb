# Maps of an island that does not exist: the stations and the terrain are synthetic.
# Run it with `nnkit run grid.yaml`. Every option of `nnkit grid` is a key here.
grid:
  file: stations.csv
  value: [temperature, rain, pressure, wind_speed]
  kind: [temperature, rain, pressure, wind]
  units: [degC, mm, hPa, m s-1]
  direction: wind_direction
  terrain: terrain.nc
  output: [results/island.nc, results/island.png, results/island.html]
