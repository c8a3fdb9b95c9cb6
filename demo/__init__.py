"""`make demo`: Label Studio and the backend on loopback, with a project of sample texts."""
