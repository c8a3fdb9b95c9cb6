"""Label Studio's export and import files."""
