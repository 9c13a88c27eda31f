"""A simulated study to try the product on."""
