"""The worker process: it takes jobs from RQ, or else from the database, and runs each under a lease."""
