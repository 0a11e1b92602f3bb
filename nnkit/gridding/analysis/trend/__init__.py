"""What height, a background and covariates say of the field."""
