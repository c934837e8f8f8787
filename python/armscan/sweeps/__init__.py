"""Selective sweeps: features, network, training, export, calibration, scan and regions."""
