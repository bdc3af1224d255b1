"""Measures CUDA binding overhead and kernel launch latency. This package never loads CUDA itself."""
