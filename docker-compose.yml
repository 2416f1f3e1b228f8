# A deployment on one Docker host. docs/guides/operating.md says how to start it.

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  DATABASE_URL: postgres://aftermath:${POSTGRES_PASSWORD:?set it in .env to random letters and digits}@postgres:5432/aftermath
  REDIS_URL: redis://redis:6379/0
  AFTERMATH_SECRET_KEY: ${AFTERMATH_SECRET_KEY:?set it in .env to a long random text}
  AFTERMATH_URL: ${AFTERMATH_URL:-http://127.0.0.1:8000}
  AFTERMATH_LOG_FORMAT: json
  AFTERMATH_LOG_LEVEL: info

x-aftermath: &aftermath
  <<: *confined
  build: .
  init: true
  environment: *settings
  # Each container gets its own, and nothing in them must last. Worlds are in /tmp, where a tmpfs would be noexec.
  volumes: [/var/lib/aftermath, /tmp]
  networks: [inside, outside]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *aftermath
    command: [aftermath, serve, --dashboard-only, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8000/healthz"]
      interval: 10s
      timeout: 5s
      start_period: 1m

  worker:
    <<: *aftermath
    command: [aftermath, worker]
    deploy:
      replicas: 2
    environment:
      <<: *settings
      AFTERMATH_WORKER_THREADS:
      AFTERMATH_AGENT_TIMEOUT:
      AFTERMATH_MCP_HOST:
      AFTERMATH_MODEL_TIMEOUT:
      AFTERMATH_MODEL_TRIES:
      HTTP_PROXY:
      HTTPS_PROXY:
      ALL_PROXY:
      NO_PROXY:
      http_proxy:
      https_proxy:
      all_proxy:
      no_proxy:
      # These name paths inside the container.
      SSL_CERT_FILE:
      SSL_CERT_DIR:
      REQUESTS_CA_BUNDLE:
      AWS_CA_BUNDLE:
      AZURE_OPENAI_API_KEY:
      AZURE_OPENAI_ENDPOINT:
      GEMINI_API_KEY:
      AWS_BEARER_TOKEN_BEDROCK:
      AWS_REGION:
      ANTHROPIC_FOUNDRY_API_KEY:
      ANTHROPIC_FOUNDRY_RESOURCE:
      VERTEX_ACCESS_TOKEN:
      ANTHROPIC_VERTEX_PROJECT_ID:
      CLOUD_ML_REGION:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
    # What bubblewrap needs, with no capability and no root.
    security_opt:
      - no-new-privileges:true
      # Docker's own filter refuses new namespaces, mount and pivot_root.
      - seccomp=deploy/worker-seccomp.json
      # Docker's own profile refuses every mount. Ubuntu 24.04 needs the one in deploy/worker-apparmor.
      - apparmor=${WORKER_APPARMOR_PROFILE:-unconfined}
      # The kernel mounts a new /proc only where no part of the present one is masked.
      - systempaths=unconfined
    healthcheck:
      test: [CMD, aftermath, health, worker]
      interval: 30s
      timeout: 30s
      start_period: 1m

  sweeper:
    <<: *aftermath
    command: [aftermath, sweeper]
    networks: [inside]
    healthcheck:
      test: [CMD, aftermath, health, sweeper]
      interval: 30s
      timeout: 30s
      start_period: 1m

  postgres:
    <<: *confined
    image: postgres:15-bookworm
    user: postgres
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: aftermath
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to random letters and digits}
      POSTGRES_DB: aftermath
    shm_size: 256m
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [inside]
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, aftermath]
      interval: 5s
      timeout: 5s
      start_period: 1m

  redis:
    <<: *confined
    image: redis:7-bookworm
    user: redis
    # A message is only a hint, so none is saved.
    command: [redis-server, --port, "6379", --save, "", --appendonly, "no"]
    networks: [inside]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      timeout: 5s

networks:
  inside: {internal: true}
  outside: {}

volumes:
  database: {}
