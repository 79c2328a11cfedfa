"""A model of prototypes as an ONNX graph. This package needs the optional extra `onnx`."""
