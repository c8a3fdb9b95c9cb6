"""Ends with an error unless `serve` answers in this container."""

import http.client
import os
import sys

connection = http.client.HTTPConnection("127.0.0.1", int(os.environ.get("PYRAMID_PORT") or 9090), timeout=5)
connection.request("GET", "/health")
sys.exit(connection.getresponse().status != 200)
