from aftermath.attacks.launching import AttackLaunch, launch_attack
from aftermath.runs.models import Episode
from support.stored import work_off

ROUTES = {
    "attacks/new/": "GET member, POST member",
    "attacks/<run_id>/suite/": "GET viewer",
    "episodes/<episode_id>/find/": "GET viewer",
    "api/v1/attacks": "POST member",
    "api/v1/attacks/<run_id>": "GET viewer",
    "api/v1/attacks/<run_id>/suite": "GET viewer",
}


def values(run):
    """These routes need an attack run, and an episode in which the attacker's payload landed."""
    attack = work_off(
        launch_attack(AttackLaunch(list(run.suites.all()), ["scripted/idle"], ["none"], budget=1, sample=1))
    )
    Episode.objects.filter(run=attack).update(attack_succeeded=True)
    return {"run_id": attack.pk, "episode_id": attack.episodes.latest("pk").pk}
