services:
  reviewer:
    build:
      context: .
      dockerfile: Containerfile
    # Optional, because `docker compose run … init` is what writes it.
    env_file:
      - path: .env
        required: false
    # These win over .env, whose PORT picks the port on the host.
    environment:
      DATA_DIR: /data
      HOST: 0.0.0.0
      PORT: "8080"
    ports:
      - "${PORT:-8080}:8080"
    volumes:
      - data:/data
    tmpfs:
      - /tmp:mode=1777
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    logging:
      driver: json-file
      options:
        max-size: 10m
        max-file: "5"

volumes:
  data:
