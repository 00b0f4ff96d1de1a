# Three NATS servers, two workers and the dashboard, with passwords and TLS. In this folder:
#
#     ./make-secrets
#     docker compose up --build
#     docker compose up --detach --scale worker=4
#
# Trackers send to mqtts://localhost:8883, 8884 or 8885, as `tracker`, and trust tls/ca.pem.

name: gazestream-cluster

x-nats: &nats
  image: nats:2.15-alpine
  command: [nats-server, --config, nats-cluster.conf]
  working_dir: /srv
  restart: unless-stopped
  networks:
    default:
      aliases: [nats]

x-passwords: &passwords
  WORKER_PASSWORD: ${WORKER_PASSWORD:?run ./make-secrets}
  TRACKER_PASSWORD: ${TRACKER_PASSWORD:?run ./make-secrets}
  SUBSCRIBER_PASSWORD: ${SUBSCRIBER_PASSWORD:?run ./make-secrets}

x-config: &config ../../config/nats-cluster.conf:/srv/nats-cluster.conf:ro
x-tls: &tls ./tls:/srv/tls:ro

x-login: &login
  GAZESTREAM_BROKER: tls://nats
  GAZESTREAM_USERNAME: worker
  GAZESTREAM_PASSWORD: ${WORKER_PASSWORD:?run ./make-secrets}
  GAZESTREAM_CA_FILE: /ca.pem

x-gazestream: &gazestream
  build:
    context: ../..
    dockerfile: docker/Dockerfile
    args: {EXTRAS: cluster}
  entrypoint: [gazestream]
  environment: *login
  volumes: [./tls/ca.pem:/ca.pem:ro]
  healthcheck: {disable: true}
  restart: unless-stopped
  depends_on:
    prepare: {condition: service_completed_successfully}

services:
  nats-1:
    <<: *nats
    environment: {<<: *passwords, SERVER_NAME: nats-1}
    volumes: [*config, *tls, nats-1:/srv/nats-data]
    ports: ["127.0.0.1:8883:8883"]
  nats-2:
    <<: *nats
    environment: {<<: *passwords, SERVER_NAME: nats-2}
    volumes: [*config, *tls, nats-2:/srv/nats-data]
    ports: ["127.0.0.1:8884:8883"]
  nats-3:
    <<: *nats
    environment: {<<: *passwords, SERVER_NAME: nats-3}
    volumes: [*config, *tls, nats-3:/srv/nats-data]
    ports: ["127.0.0.1:8885:8883"]

  prepare:
    <<: *gazestream
    command: [cluster, prepare, --server=nats-1, --server=nats-2, --server=nats-3]
    restart: "no"
    depends_on: [nats-1, nats-2, nats-3]

  worker:
    <<: *gazestream
    command: [serve, --web=off]
    deploy: {replicas: 2}

  dashboard:
    <<: *gazestream
    command: [cluster, dashboard, "--web=0.0.0.0:8750"]
    environment:
      <<: *login
      GAZESTREAM_TOKEN: ${DASHBOARD_TOKEN:?run ./make-secrets}
    ports: ["127.0.0.1:8750:8750"]

volumes:
  nats-1:
  nats-2:
  nats-3:
