"""The one thing that pyproject.toml cannot say: compile the C core."""

from setuptools import setup

setup(cffi_modules=["edge/native/build.py:ffi"])
