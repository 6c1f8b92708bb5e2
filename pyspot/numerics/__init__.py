"""Statistics on arrays. `analyze`, `test`, `race`, `plan` and `ps.stats` are composed from these modules."""
