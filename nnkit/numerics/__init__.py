"""Array-in, array-out routines over the compiled kernels. Import the module that you need."""
