"""nginx in front of gunicorn in front of PostgreSQL, on loopback."""

import contextlib
import socket

from support import paths
from support.waiting import wait_until

APPLICATION = """
import os, time, psycopg2

database = psycopg2.connect(host=os.environ["PGHOST"], user="postgres")

def application(environment, start_response):
    if environment["PATH_INFO"] == "/slow":
        time.sleep(1000)
    with database, database.cursor() as cursor:
        cursor.execute("UPDATE stock SET count = count + 1")
    start_response("200 OK", [])
    return [b"done"]
"""

NGINX = """
daemon off;
pid nginx.pid;
error_log /dev/null;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen unix:{folder}/front;
        location / {{ proxy_pass http://127.0.0.1:{port}; }}
    }}
}}
"""


class WebStack(contextlib.ExitStack):
    """It has two workers, and closes the requests that it made."""

    def __init__(self, database, processes, folder, backlog=128):
        super().__init__()
        self.folder = folder
        (folder / "shop.py").write_text(APPLICATION)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
            self.gunicorn = processes.start(
                paths.find_command("gunicorn"), "--bind", f"fd://{listener.fileno()}",
                "--workers", 2, "--timeout", 0, "--log-level", "error",
                "--backlog", backlog, "shop",
                env={"PGHOST": database.folder}, cwd=folder, pass_fds=[listener.fileno()],
            )
        (folder / "nginx.conf").write_text(NGINX.format(folder=folder, port=self.port))
        self.nginx = processes.start(
            paths.find_command("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "/dev/null"
        )
        wait_until(self._answers, "the web servers")

    def _answers(self):
        with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
            return b" 200 " in self.request("/").recv(100)

    def request(self, path):
        """The connection, on which the answer may come."""
        client = self.enter_context(socket.socket(socket.AF_UNIX))
        client.connect(str(self.folder / "front"))
        client.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        return client
