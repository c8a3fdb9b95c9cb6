"""Label Studio's configs, JSON and API, turned into typed values."""
