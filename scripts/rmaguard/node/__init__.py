"""The room, limits and stale files of the node that rmaguard runs on."""
