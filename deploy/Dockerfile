# An example image for `goal dispatch`. From the root of this repository:
#
#   npm pack && docker build -f deploy/Dockerfile -t REGISTRY/goal-worker .
#
# A worker needs sh, git, goal, the agent, and whatever the project's checks run.
FROM node:22-bookworm-slim

RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client procps \
  && rm -rf /var/lib/apt/lists/*

ARG AGENT_PACKAGE=@anthropic-ai/claude-code
COPY goal-ledger-*.tgz /tmp/
RUN npm install --global /tmp/goal-ledger-*.tgz "$AGENT_PACKAGE" && rm /tmp/goal-ledger-*.tgz

# Over HTTPS, git logs in with the token that the template supplies.
RUN git config --system credential.helper '!f() { echo username=git; echo "password=$GIT_TOKEN"; }; f'

# The image's own `node` user, which is also the one that the Jobs ask for.
USER 1000:1000
