"""The commands of `host-train`, one module each, in the form that `edge.commands` describes."""
