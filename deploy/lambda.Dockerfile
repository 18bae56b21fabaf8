# Untested: no container runtime has built this file yet. `sam build` does, for template.yaml.
FROM python:3.11-slim-bookworm AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends build-essential libmariadb-dev pkg-config
RUN python -m venv /opt/rostrum
WORKDIR /source
COPY requirements.lock .
RUN /opt/rostrum/bin/pip install --no-cache-dir --requirement requirements.lock
COPY . .
RUN /opt/rostrum/bin/pip install --no-cache-dir ".[kafka,lambda,mysql]" awslambdaric

FROM python:3.11-slim-bookworm
# The base image has no bytecode, and on Lambda's read-only disk each cold start would compile it.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libmariadb3 \
    && rm -rf /var/lib/apt/lists/* \
    && python -m compileall -q /usr/local/lib/python3.11
COPY --from=build /opt/rostrum /opt/rostrum
ENTRYPOINT ["/opt/rostrum/bin/python", "-m", "awslambdaric"]
CMD ["leaderboard_site.aws_lambda.web.handler"]
