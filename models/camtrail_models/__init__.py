"""ONNX runners, the bundled weights, and the code that trains them."""
