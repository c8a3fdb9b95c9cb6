import subprocess
import sys

CHILD = """
import os, sys, threading
from pyramid_ner.cli.tether import stop_with_parent
stop_with_parent(stopping := threading.Event())
print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), stopping.is_set(), flush=True)
print(stopping.wait(60))
"""


def test_child_stops_with_its_parent_but_nothing_waits_on_its_standard_input():
    with subprocess.Popen([sys.executable, "-c", CHILD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline().split() == [b"True", b"False"]
        assert child.communicate()[0].strip() == b"True"
