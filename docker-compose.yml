# Set POSTGRES_PASSWORD and REDIS_PASSWORD in .env first: see docs/go-live.md.
name: hemacast

x-hemacast: &hemacast
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local # rotates
  environment:
    HEMACAST_DATABASE_URL: postgresql://hemacast@postgres:5432/hemacast
    PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:?Set it in .env, from openssl rand -hex 24}
    HEMACAST_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env, from openssl rand -hex 24}@redis:6379/0
    # These pass through from .env, if they are set there.
    HEMACAST_PUBLIC_URL:
    HEMACAST_OIDC_ISSUER:
    HEMACAST_OIDC_CLIENT_ID:
    HEMACAST_OIDC_CLIENT_SECRET:
    HEMACAST_OIDC_SCOPES:
    HEMACAST_OIDC_ROLES_CLAIM:
    HEMACAST_OIDC_ROLES:
    HEMACAST_SESSION_IDLE_MINUTES:
    HEMACAST_METRICS_TOKEN:
    HEMACAST_REQUESTS_PER_SECOND:
    HEMACAST_TRAINING_THREADS:
    HEMACAST_JOB_LEASE_SECONDS:
    HEMACAST_CDS_CLIENTS:
    HEMACAST_CDS_FHIR_SERVERS:
    HEMACAST_CDS_FETCH_SECONDS:
    HEMACAST_CDS_ORIGINS:
    HEMACAST_TIME_ZONE:
    HEMACAST_RETENTION_DAYS:
    HEMACAST_HL7_TESTING:
    HEMACAST_MLLP_PORT:
    HEMACAST_MLLP_HOST:
    HEMACAST_MLLP_ALLOW:
    HEMACAST_MLLP_TLS_CERTIFICATE:
    HEMACAST_MLLP_TLS_KEY:
    HEMACAST_MLLP_TLS_CLIENT_CA:
    HEMACAST_MLLP_IDLE_SECONDS:
    HEMACAST_MLLP_MAX_CONNECTIONS:
    HEMACAST_MLLP_SEND_TO:
    HEMACAST_MLLP_SEND_CA:

services:
  migrate:
    <<: *hemacast
    command: [hemacast, migrate, --admin-key-file, /data/admin-key]
    volumes: ["data:/data"]
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *hemacast
    command: [hemacast, serve, --host, 0.0.0.0, --port, "8000", --workers, "${API_PROCESSES:-2}"]
    # This machine only: a proxy in front adds TLS.
    ports: ["127.0.0.1:${API_PORT:-8000}:8000"]
    volumes: ["data:/data"]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      migrate: { condition: service_completed_successfully }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/health/ready")
      interval: 10s
      timeout: 8s
      start_period: 30s

  worker:
    <<: *hemacast
    command: [hemacast, worker]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      migrate: { condition: service_completed_successfully }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, hemacast, check]
      interval: 30s
      timeout: 20s
      start_period: 30s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: hemacast
      POSTGRES_PASSWORD: *postgres-password
    # An error's detail can quote a row.
    command: [postgres, -c, log_error_verbosity=terse]
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, hemacast]
      interval: 3s
      retries: 20

  # It needs no volume: the database holds the jobs, and lost messages are sent again.
  redis:
    image: redis:7-alpine
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 3s
      retries: 20

volumes:
  data:
  postgres:
