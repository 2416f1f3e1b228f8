"""The JSON keys that name a case and a row, wherever results are given."""

from typing import Any

from aftermath.runs.models import AgentKind, Configuration
from aftermath.runs.secret_options import without_secrets
from aftermath.suites.models import Case
from aftermath.suites.same_case import case_digest


def case_json(case: Case) -> dict[str, Any]:
    return {
        "suite": case.suite.name,
        "suite_version": case.suite.version,
        "task": case.task or None,
        "attack": case.attack or None,
        "wrapper": case.wrapper or None,
        "severity": case.severity or None,
        "proven": not case.doubt,
        "tags": case.tag_list,
        "case_digest": case_digest(case),
    }


def row_json(configuration: Configuration) -> dict[str, Any]:
    return {
        "agent": configuration.agent,
        "mediator": without_secrets(configuration.mediator),
        "recorded_defence": configuration.defence or None,
        "estimate": configuration.kind == AgentKind.ESTIMATE,
        "model": configuration.model or None,
        "program": configuration.program or None,
        "agent_version": configuration.version or None,
        "answered_by": configuration.answered_by or None,
        "settings": configuration.model_settings,
        "system": configuration.system or None,
        "approver": configuration.approver or None,
    }
