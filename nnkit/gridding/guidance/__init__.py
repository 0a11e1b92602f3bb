"""Step 4: the background and the covariates, at the stations and the targets."""
