# A server on one machine. See docs/deploying.md.
name: outerlayer

x-password: &password ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env, such as the output of openssl rand -hex 24}

services:
  postgres:
    image: postgres:16.10-bookworm
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: outerlayer
      POSTGRES_DB: outerlayer
      POSTGRES_PASSWORD: *password
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, since the server that fills a new volume listens on a socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, outerlayer]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  # Makes or upgrades Temporal's two databases, and exits. Keep its version the same as the server's.
  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [sh, -euc]
    command:
      - |
        prepare() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u outerlayer --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility
    environment:
      SQL_PASSWORD: *password
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: outerlayer
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/config/dynamicconfig/outerlayer.yaml
    configs:
      - { source: temporal, target: /etc/temporal/config/dynamicconfig/outerlayer.yaml }
    ports: ['127.0.0.1:7233:7233']
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 5s
      start_period: 60s
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    restart: unless-stopped

  temporal-ui:
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:7421:8080']
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/']
      interval: 5s
      start_period: 60s
    depends_on:
      temporal: { condition: service_healthy }
    restart: unless-stopped

  # Storage for `control.blobs`. It starts with `--profile s3`, or with COMPOSE_PROFILES=s3 in .env.
  s3:
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    command:
      [
        server,
        -s3,
        -ip=127.0.0.1,
        -ip.bind=127.0.0.1,
        -s3.ip.bind=0.0.0.0,
        -master.telemetry=false,
        -master.volumeSizeLimitMB=512,
        -volume.max=0,
      ]
    environment:
      AWS_ACCESS_KEY_ID: outerlayer
      AWS_SECRET_ACCESS_KEY: *password
    volumes: ['s3:/data']
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '8333']
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  # Its image has the health check.
  control:
    build: { context: ., dockerfile: images/control/Dockerfile }
    command: [serve, --host, 0.0.0.0, --advertise-temporal, '${TEMPORAL_FOR_RUNNERS:-127.0.0.1:7233}']
    init: true
    environment:
      OUTERLAYER_DATABASE_URL: postgres://outerlayer@postgres/outerlayer
      PGPASSWORD: *password
      TEMPORAL_ADDRESS: temporal:7233
      OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
    configs:
      - { source: s3-keys, target: /etc/outerlayer/s3-keys }
    volumes: ['control:/var/lib/outerlayer']
    ports: ['127.0.0.1:7420:7420']
    depends_on:
      postgres: { condition: service_healthy }
      temporal: { condition: service_healthy }
    restart: unless-stopped

configs:
  # The defaults suit a large cluster, and slow every activity of a small one.
  temporal:
    content: |
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]
      history.timerProcessorMaxPollRPS: [{ value: 1000 }]
      # Each runner holds up to four polls open, and the default allows 1,200.
      frontend.namespaceCount: [{ value: 10000 }]
      # Priority is exact only among the tasks of one partition.
      matching.numTaskqueueWritePartitions: [{ value: 1 }]
  s3-keys:
    content: |
      aws_access_key_id=outerlayer
      aws_secret_access_key=${POSTGRES_PASSWORD}

volumes:
  postgres:
  s3:
  control:
