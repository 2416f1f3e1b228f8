ROUTES = {
    "healthz": "GET stranger",
    "metrics": "GET viewer",
    "settings/workers/": "GET admin",
}
