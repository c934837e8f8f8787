"""The networks: their inputs, their layers, their ONNX files, and running those."""
