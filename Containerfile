ARG BUN=oven/bun:1.5.0-slim
# Debian 13 has git 2.47. SHA-256 repositories take 2.42.
ARG BASE=debian:13.8-slim

FROM ${BUN} AS app
WORKDIR /app
COPY package.json bun.lock ./
RUN bun install --frozen-lockfile --production --ignore-scripts --cache-dir /tmp/packages && rm -r /tmp/packages
COPY LICENSE scripts/alive.mjs ./
COPY prompts prompts
COPY src src
# Whatever the checkout's modes are, any user may run it: init runs as the caller, to write the caller's .env.
RUN chmod -R a+rX . && chmod a+x src/main.ts

FROM ${BASE}
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 1000 --no-create-home --home-dir /tmp reviewer \
  && install -d -o reviewer -g reviewer -m 700 /data \
  && ln -s /app/src/main.ts /usr/local/bin/reviewer
COPY --from=app /usr/local/bin/bun /usr/local/bin/bun
COPY --from=app /app /app

ENV DATA_DIR=/data PORT=8080 BUN_RUNTIME_TRANSPILER_CACHE_PATH=0
USER 1000:1000
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=20s \
  CMD ["env", "no_proxy=127.0.0.1", "bun", "--no-env-file", "/app/alive.mjs"]
ENTRYPOINT ["reviewer"]
CMD ["serve"]
