import subprocess

import pytest
from support import command


@pytest.fixture
def serve():
    """Runs `focuscrawl serve` on the folder `out`, and gives the link that it prints."""
    servers = []

    def start(*options):
        servers.append(
            subprocess.Popen(command("serve", "out", "--port", 0, *options), stdout=subprocess.PIPE, text=True)
        )
        return servers[-1].stdout.readline().strip()

    yield start
    for server in servers:
        with server:
            server.terminate()
            try:
                assert server.wait(30) == 0
            finally:
                server.kill()
