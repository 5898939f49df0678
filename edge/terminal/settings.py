"""`settings.toml` in the state folder: what is particular to one terminal. It is optional."""

from pathlib import Path
from typing import Annotated, Self

import msgspec

from edge.errors import BadInput
from edge.store import Folder
from edge.terminal.policy import Policy


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pad: str | None = None  # DRIVER:PORT or "none"; left out, any pad that is plugged in
    listen: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] | str = "127.0.0.1:8470"
    posted_samples: bool = False  # whether a till or the page may send the pen samples itself
    trust_clock: bool = False  # for a clock kept by something other than systemd-timesyncd
    key_file: str | None = None
    policy: Policy = Policy()

    @classmethod
    def load(cls, folder: Folder) -> Self:
        try:
            return msgspec.toml.decode(folder.settings.read_text("utf-8-sig"), type=cls)
        except FileNotFoundError:
            return cls()
        except UnicodeDecodeError:
            raise BadInput(f"{folder.settings}: save the file as UTF-8") from None
        except msgspec.DecodeError as error:
            raise BadInput(f"{folder.settings}: {str(error).replace('`$.', '`')}") from None

    def key_path(self, folder: Folder) -> Path:
        return folder.path / self.key_file if self.key_file else folder.key
