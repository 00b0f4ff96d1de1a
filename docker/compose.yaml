# The service and Mosquitto, for trackers on this machine. In this folder:
#
#     GAZESTREAM_TOKEN=a-long-secret docker compose up --build
#
# Trackers send to mqtt://127.0.0.1:1883. The dashboard is at http://127.0.0.1:8750.

name: gazestream

x-logging: &logging
  driver: local # which rotates its files

services:
  mosquitto:
    image: eclipse-mosquitto:2
    volumes: [./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro]
    ports: ["127.0.0.1:1883:1883"]
    logging: *logging
    restart: unless-stopped

  gazestream:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [serve, --config, /etc/gazestream.toml]
    environment:
      GAZESTREAM_BROKER: mqtt://mosquitto
      GAZESTREAM_WEB: 0.0.0.0:8750
      GAZESTREAM_TOKEN: ${GAZESTREAM_TOKEN:?set it to a long secret, for the dashboard}
      GAZESTREAM_LOG: json
    volumes:
      - ${CONFIG:-../config/lab.toml}:/etc/gazestream.toml:ro
      - teach:/var/lib/gazestream
    ports: ["127.0.0.1:8750:8750"]
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: *logging
    restart: unless-stopped
    depends_on: [mosquitto]

volumes:
  teach:
