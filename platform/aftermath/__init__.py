"""The Django and Celery application. Private."""

__version__ = "0.3.0"
