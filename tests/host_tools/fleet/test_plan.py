"""The fleet file, as people type it."""

import pytest

from edge.errors import BadInput
from host_tools.fleet.plan import Plan

FILE = """\
[[server]]
host = "nats.example"

[settings]
policy = { max_failures = 3, lockout_s = 60 }

[terminal.counter-1]
settings.policy.lockout_s = 10
"""


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "fleet.toml").write_bytes(text.encode(encoding))
    return Plan.load(tmp_path / "fleet.toml")


@pytest.mark.parametrize(
    "text",
    [FILE, "\ufeff" + FILE.replace("\n", "\r\n"), FILE.replace("[[server]]", "[server]")],
)
def test_a_terminals_settings_lie_over_the_common_ones(tmp_path, text):
    plan = load(tmp_path, text)
    assert plan.servers[0].address() == "nats.example:4222"
    assert plan.ssh_of("counter-1") == "counter-1"
    assert plan.terminals["counter-1"].settings == {"policy": {"max_failures": 3, "lockout_s": 10}}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nats.example", "nats://x:4222", "leave out scheme and port"),
        ("max_failures", "max_failure", r"\[settings\].*max_failure"),
        ("= 10", "= -1", r"\[terminal.counter-1\].*lockout_s"),
        ("counter-1]", '"a.>"]', "cannot name a terminal"),
        ("counter-1]", "office]", "cannot name a terminal"),
        ("counter-1]", 'a]\nssh = "-oProxyCommand=x"', "is not a device"),
        ("counter-1]", 'a]\n[terminal.b]\nssh = "a"', "same `ssh`"),
        ("counter-1]", 'a]\nssh = ""', "is not a device"),
        ("[settings]", '[settings]\nkey_file = "k"', "on the terminal"),
        ("counter-1]", "a]\n[terminal.a]", "twice.*line 8"),
        ("[settings]", '[[server]]\nhost = "b"\n[settings]', "one server, or three"),
        ("[[server]]", "version = 2\n[[server]]", "version"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(BadInput, match=message):
        load(tmp_path, FILE.replace(old, new))


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(BadInput, match="UTF-8"):
        load(tmp_path, FILE, "utf-16")
