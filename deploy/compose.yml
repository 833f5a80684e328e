# PostgreSQL, one server and two workers. docs/reference/operations.md has the steps.
# Settings, the model key among them, go in .env beside this file.
name: autonom

x-autonom: &autonom
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    AUTONOM_APP_FILE: /etc/autonom/credentials.json
    AUTONOM_DATABASE_URL: postgres://autonom@postgres/autonom?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
  cap_drop: [ALL]
  # Docker's default profiles forbid user namespaces, mounts and a fresh /proc, all of which bubblewrap needs.
  security_opt:
    - seccomp=unconfined
    - apparmor=unconfined
    - systempaths=unconfined
    - no-new-privileges=true

x-service: &service
  <<: *autonom
  restart: unless-stopped
  # AUTONOM_DRAIN, 8 seconds to suspend what is left, and some to spare.
  stop_grace_period: 40s
  depends_on:
    postgres: {condition: service_healthy}

services:
  serve:
    <<: *service
    command: [serve]
    # Plain HTTP, for a TLS proxy on this host.
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - app:/etc/autonom:ro
      - data:/var/lib/autonom

  worker:
    <<: *service
    command: [worker]
    deploy: {replicas: 2}
    volumes:
      - app:/etc/autonom:ro
      - /var/lib/autonom # nameless, so that each worker has its own

  # Once: docker compose run --rm setup --webhook-url https://HOST/webhook
  setup:
    <<: *autonom
    profiles: [setup]
    entrypoint: [autonom, setup, --no-browser]
    volumes:
      - app:/etc/autonom

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: autonom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    healthcheck:
      # Over TCP, which stays closed while the first start fills the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=autonom]
      interval: 5s
      start_period: 60s
    volumes:
      - postgres:/var/lib/postgresql/data

volumes:
  app:
  data:
  postgres:
