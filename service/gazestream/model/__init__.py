"""The model file, training and evaluation."""
