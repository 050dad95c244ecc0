"""The CPU path: backbones exported from their torch modules to int8 ONNX Runtime graphs."""
