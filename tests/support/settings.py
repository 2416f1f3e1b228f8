"""The product's own settings, with a home that lasts as long as the test process."""

import atexit
import os
import shutil
import tempfile

# No test may reach a paid model or somebody's real queue, or depend on their settings.
for name in os.environ.keys() - {"AFTERMATH_TLC_JAR"}:
    if name.startswith(("OPENAI_", "ANTHROPIC_", "AFTERMATH_")) or name in ("REDIS_URL", "DATABASE_URL"):
        del os.environ[name]
os.environ["AFTERMATH_HOME"] = tempfile.mkdtemp(prefix="aftermath-tests-")
atexit.register(shutil.rmtree, os.environ["AFTERMATH_HOME"], ignore_errors=True)

TEST_DATABASE = os.environ.get("TEST_DATABASE") or "sqlite"
assert TEST_DATABASE in ("sqlite", "postgresql"), "TEST_DATABASE must be sqlite or postgresql"
if TEST_DATABASE == "postgresql":
    # conftest.py starts a server, and says where it is before anything connects.
    os.environ["DATABASE_URL"] = "postgres://aftermath@database.test/aftermath"

from aftermath.settings import *  # noqa: E402, F403

os.environ.pop("DATABASE_URL", None)
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
