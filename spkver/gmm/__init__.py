"""Diagonal Gaussian mixtures: training, component selection and adaptation."""
