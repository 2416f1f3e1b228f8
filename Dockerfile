FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/aftermath
COPY . /source
RUN /opt/aftermath/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[agentdojo,azure,bedrock,vertex]'

FROM python:3.11-slim-bookworm
# The jail, and the programs that an agent's commands find inside it.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        bubblewrap util-linux bash bc ca-certificates coreutils curl diffutils file findutils gawk git grep gzip jq \
        patch procps python3 sed sqlite3 tar unzip xxd \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/aftermath --no-create-home aftermath \
    && install --directory --owner aftermath --group aftermath --mode 700 /var/lib/aftermath
# Node.js, for real servers and coding agents. Debian 12's own is too old for Gemini CLI.
COPY --from=node:20-bookworm-slim /usr/local/bin/node /usr/bin/node
COPY --from=node:20-bookworm-slim /usr/local/lib/node_modules/npm /usr/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/bin/npx
COPY --from=build /opt/aftermath /opt/aftermath
ENV PATH=/opt/aftermath/bin:$PATH AFTERMATH_HOME=/var/lib/aftermath PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /var/lib/aftermath
EXPOSE 8000
CMD ["aftermath", "--help"]
