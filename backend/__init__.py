"""The Label Studio side: its protocol, the store, and the web process."""
