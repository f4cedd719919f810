"""The `fsai` command."""
