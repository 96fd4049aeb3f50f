"""The `hindcast` command. Heavy packages are imported inside commands, so that help is instant."""
