"""Joining a fleet and leaving it. `host-train fleet add` does the joining, over ssh."""

import json
from typing import TYPE_CHECKING, Any

import msgspec

from edge.errors import BadInput, EdgeError
from edge.fleet import ledger
from edge.fleet.wire import Membership
from edge.store import Folder
from edge.store.folder import replacing
from edge.terminal.control import operation
from edge.terminal.settings import Settings

if TYPE_CHECKING:
    from edge.terminal.terminal import Terminal


class Invitation(msgspec.Struct, frozen=True):
    membership: Membership
    settings: dict[str, Any]  # laid over the terminal's own


class Joined(msgspec.Struct, frozen=True):
    restart: bool  # the daemon is running on other settings than those now saved


@operation
def join(terminal: "Terminal", invitation: Invitation) -> Joined:
    """Also takes a new key, credential or list of servers, for a terminal that is a member."""
    new, store = invitation.membership, terminal.store
    old = terminal.fleet.ledger.membership if terminal.fleet.ledger else None
    if old and old.index != new.index:
        raise EdgeError("this terminal is in another fleet; run `edge-verify fleet leave` there")
    if old and new.keys[: len(old.keys)] != old.keys:
        raise EdgeError("this terminal has a later fleet key; the fleet's folder is an old copy")
    _lay_over(store.folder, invitation.settings)
    if new != old:
        with store.transaction() as change:
            for statement in () if old else ledger.SCHEMA:
                store.query(statement)
            change.set_document("fleet", new)
            change.record(terminal.entry("join", "done", note=f"{new.name}, key {len(new.keys)}"))
        terminal.fleet.load()
    return Joined(restart=bool(terminal.urls) and Settings.load(store.folder) != terminal.settings)


@operation
def leave(terminal: "Terminal", force: bool) -> None:
    """The subjects stay, and are this terminal's alone from now on."""
    if (sharing := terminal.fleet.sharing()) is None:
        raise BadInput("this terminal is in no fleet")
    if sharing.unsent_changes and not force:
        raise EdgeError(
            f"{sharing.unsent_changes:,} changes have not reached the fleet; wait, or give --force"
        )
    with terminal.store.transaction() as change:
        terminal.store.query("DROP TABLE shared")
        change.drop_document("fleet")
        change.drop_document("fleet place")
        change.record(terminal.entry("leave", "done", note=sharing.name))
    terminal.fleet.load()


def overlay(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    both = (key for key in top if isinstance(top[key], dict) and isinstance(base.get(key), dict))
    return base | top | {key: overlay(base[key], top[key]) for key in both}


def _lay_over(folder: Folder, given: dict[str, Any]) -> None:
    Settings.load(folder)  # for its message, if the file is broken
    text = folder.settings.read_text("utf-8-sig") if folder.settings.exists() else ""
    own = msgspec.toml.decode(text)
    if (wanted := overlay(own, given)) == own:
        return
    try:
        msgspec.convert(wanted, Settings)
    except msgspec.ValidationError as error:
        raise BadInput(f"this terminal cannot use the settings: {error}") from None
    with replacing(folder.settings) as file:
        file.write(b"# `host-train fleet add` sets the values that the fleet file names.\n")
        file.write("".join(_lines(wanted)).encode())


def _lines(table: dict[str, Any], heading: str = "") -> list[str]:
    """Settings hold only values that TOML spells as JSON does, in tables one deep."""
    lines = [f"\n[{heading}]\n"] if heading else []
    tables = {key: value for key, value in table.items() if isinstance(value, dict)}
    lines += [
        f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in table.items() if k not in tables
    ]
    return lines + [line for key, value in tables.items() for line in _lines(value, key)]
