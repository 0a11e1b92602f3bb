"""Array-in, array-out routines over the compiled kernels.

Plugins may use `types`, and the names that `spatial`, `multilevel`, `lsq`, `local`, `field` and
`trained` export. The other modules here serve those packages and nnkit itself.
"""
