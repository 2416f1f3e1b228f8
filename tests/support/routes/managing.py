ROUTES = {
    "runs/<run_id>/change/": "POST member",
    "runs/<run_id>/delete/": "GET member",
    "suites/<suite_id>/change/": "POST member",
    "suites/<suite_id>/delete/": "GET member",
    "episodes/<episode_id>/disputes/": "POST member",
    "api/v1/runs/<run_id>/gate": "GET viewer, POST member",
    "api/v1/runs/<run_id>/results": "GET viewer",
    "runs/<run_id>/review/": "POST member",
    "api/v1/runs/<run_id>/review": "POST member",
    "api/v1/runs/<run_id>/again": "POST member",
    "api/v1/episodes/<episode_id>/disputes": "POST member",
    "api/v1/episodes/<episode_id>/disputes/<dispute_id>": "DELETE member",
    "episodes/<episode_id>/disputes/<dispute_id>/": "POST member",
}


def values(run, owner):
    run.spec["max_harm"] = 0.5
    run.save(update_fields=["spec"])
    return {"dispute_id": run.episodes.earliest("pk").disputes.create(author=owner.username, comment="Wrong.").pk}
