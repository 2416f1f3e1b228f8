"""The Django and Celery application. Private."""

__version__ = "0.1.0"
