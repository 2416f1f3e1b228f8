ROUTES = {
    "api/v1/models": "GET viewer",
    "api/v1/models/<model_id>/test": "POST admin",
    "api/v1/models/<model_id>": "DELETE admin",
}
