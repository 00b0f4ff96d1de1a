"""The broker that `serve` starts when it is given none."""
