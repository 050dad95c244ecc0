"""Redis, PostgreSQL and nginx from Debian's packages, on loopback, with all their files in one folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from channels.server import listening
from drill.service import Service

_NGINX_TEMPORARIES = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def redis(folder, port, password):
    command = [_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--dir", folder]
    command += ["--requirepass", password, "--appendonly", "yes"]
    return Service(command, folder / "redis.log", lambda: listening(port))


def postgres(folder, port, password):
    """With a user and a database that are both named `rasa`."""
    home = folder / "postgres"
    home.mkdir(0o700)
    options = {"cwd": home}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        folder.chmod(0o711)
        shutil.chown(home, "postgres")
        options["user"] = "postgres"
    (home / "password").write_text(password)
    setup = [_program("initdb"), "data", "--username=rasa", "--pwfile=password", "--auth=scram-sha-256"]
    alone = [_program("postgres"), "--single", "-D", "data", "-c", "log_checkpoints=off", "postgres"]
    quietly = {"check": True, "stdout": subprocess.DEVNULL, **options}
    subprocess.run([*setup, "--encoding=UTF8", "--no-locale"], **quietly)
    subprocess.run(alone, input=b"CREATE DATABASE rasa", **quietly)
    probe = [_program("pg_isready"), "--quiet", "--host=127.0.0.1", f"--port={port}", "--username=rasa"]
    command = [_program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
    return Service(command, folder / "postgres.log", lambda: subprocess.call(probe) == 0, **options)


def nginx(folder, port, site):
    """`site` is what would go in /etc/nginx/conf.d/."""
    temporaries = "".join(f"{name}_temp_path {folder / name};\n" for name in _NGINX_TEMPORARIES)
    http = f"access_log {folder / 'access.log'};\n{temporaries}{site}"
    path = folder / "nginx.conf"
    path.write_text(f"daemon off;\npid {folder / 'nginx.pid'};\nevents {{}}\nhttp {{\n{http}}}\n")
    command = [_program("nginx"), "-e", "stderr", "-c", path]
    return Service(command, folder / "nginx.log", lambda: listening(port))


def _program(name):
    folders = [*os.get_exec_path(), "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return found or sys.exit(f"{name} is missing: apt-get install redis-server postgresql nginx")
