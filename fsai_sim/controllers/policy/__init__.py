"""Learned policies: what they see, their ONNX files, and the controller that runs one."""
