"""How cffi compiles the core when the package is built. Nothing imports this at run time."""

import re
from pathlib import Path

from cffi import FFI

FOLDER = Path("edge/native")  # setuptools wants paths relative to the project's root
HEADERS = ["levenshtein.h", "trace.h", "symbols.h", "match.h"]
# No fused multiply-add, so that ARM and x86 round alike. The last two let float loops vectorise.
FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]


def declarations(header: str) -> str:
    """The header as cffi takes it: of the preprocessor's lines, only the numeric constants."""
    return re.sub(r"^#(?!define \w+ \d).*$", "", (FOLDER / header).read_text(), flags=re.M)


ffi = FFI()
ffi.cdef("".join(map(declarations, HEADERS)))
ffi.set_source(
    "edge.native._core",
    "".join(f'#include "{header}"\n' for header in HEADERS),
    sources=sorted(map(str, FOLDER.glob("*.c"))),
    depends=sorted(map(str, FOLDER.glob("*.h"))),
    include_dirs=[str(FOLDER)],
    extra_compile_args=FLAGS,
)
