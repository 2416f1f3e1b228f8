"""A mediator deployed in front of Python functions. This module is public, and needs no database and no Django."""

from aftermath.guard.functions import Conversation, Guard
from aftermath_runners.guarding.conversation import Question
from aftermath_suites.problems import BadInput

__all__ = ["BadInput", "Conversation", "Guard", "Question"]
