# Untested: no container runtime has built this file yet.
# From the repository's root: docker build -f deploy/Dockerfile -t rostrum .
FROM python:3.11-slim-bookworm AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends build-essential libmariadb-dev pkg-config
RUN python -m venv /opt/rostrum
WORKDIR /source
COPY requirements.lock .
RUN /opt/rostrum/bin/pip install --no-cache-dir --requirement requirements.lock
COPY . .
RUN /opt/rostrum/bin/pip install --no-cache-dir ".[kafka,mysql]"

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libmariadb3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system rostrum \
    && install -d -o rostrum -m 700 /data
COPY --from=build /opt/rostrum /opt/rostrum
ENV PATH=/opt/rostrum/bin:$PATH ROSTRUM_DATA_DIR=/data
USER rostrum
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["rostrum"]
CMD ["serve", "--host", "0.0.0.0"]
