"""One module for each kind of job. Its `run` does the job, and returns a message for the status or None."""
