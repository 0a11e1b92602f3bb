# A bulletin's maps of a synthetic island's rain. Run it with `nnkit run maps.yaml`.
grid:
  file: stations.csv
  value: rain
  units: mm
  mask: districts.geojson
  maps: [value, error]
  levels: [1, 2, 5, 10, 15]
  colours: GnBu
  map_title: Rain on a synthetic island
  output: results/bulletin.png
