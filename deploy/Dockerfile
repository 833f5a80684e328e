# From the repository's root: docker build -f deploy/Dockerfile -t autonom .
# docs/reference/security.md has the options without which its sandbox cannot start.
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=${VERSION}" -o /autonom ./cmd/autonom

FROM node:24-trixie-slim

# Toolchains go under /usr, which every sandbox sees. Debian's versions follow its security updates.
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      bubblewrap build-essential ca-certificates cargo curl git pkg-config postgresql \
      python3 python3-pip python3-pytest python3-venv tini \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/go /usr/local/go
RUN python3 -m venv /usr/local/linters \
 && /usr/local/linters/bin/pip install --no-cache-dir mypy ruff \
 && ln -s /usr/local/linters/bin/mypy /usr/local/linters/bin/ruff /usr/local/bin/

# The agents, at the versions that the tests run. install.cjs puts Claude Code's native binary in place.
COPY .ci/package.json /tmp/pins.json
RUN pin() { node -p "'$1@' + require('/tmp/pins.json').dependencies['$1']"; } \
 && npm install --global --ignore-scripts --include=optional "$(pin @anthropic-ai/claude-code)" "$(pin @openai/codex)" \
 && node "$(npm root --global)/@anthropic-ai/claude-code/install.cjs" \
 && claude --version && codex --version \
 && npm cache clean --force && rm /tmp/pins.json

RUN useradd --uid 10001 --user-group --create-home autonom \
 && install -d -o autonom -g autonom -m 0700 /var/lib/autonom /etc/autonom
COPY --from=build /autonom /usr/local/bin/autonom

USER 10001:10001
WORKDIR /home/autonom
ENV PATH=/usr/local/go/bin:$PATH \
    AUTONOM_DATA_DIR=/var/lib/autonom \
    AUTONOM_LISTEN=:8080 \
    AUTONOM_WORKER_LISTEN=:8080
# The sandbox's overlays cannot lie on the container's own file system.
VOLUME /var/lib/autonom
EXPOSE 8080
HEALTHCHECK --start-period=30s CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["tini", "--", "autonom"]
CMD ["serve"]
