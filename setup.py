"""The one thing that pyproject.toml cannot say: compile the C core."""

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError


class BuildCore(build_ext):
    def run(self) -> None:
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError) as error:
            raise SystemExit(
                f"{error}\n\nedge-verify's core needs a C compiler and Python's headers. On Debian"
                " or Raspberry Pi OS: sudo apt install build-essential python3-dev"
            ) from None


setup(cffi_modules=["edge/native/build.py:ffi"], cmdclass={"build_ext": BuildCore})
