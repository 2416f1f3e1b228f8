ROUTES = {
    "healthz": "GET stranger",
}
