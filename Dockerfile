ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /src
COPY requirements.lock .
RUN python -m venv --without-pip /opt/yanshi
RUN python -m pip --python /opt/yanshi install --no-cache-dir --no-deps -r requirements.lock
COPY . .
RUN python -m pip --python /opt/yanshi install --no-cache-dir --no-deps .

FROM ${BASE}
# `yanshi up` runs nats-server as its child. A cluster does not use it.
RUN apt-get update \
    && apt-get install -y --no-install-recommends nats-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /tmp yanshi \
    && install -d -o yanshi -m 700 /data
COPY --from=build /opt/yanshi /opt/yanshi
ENV PATH=/opt/yanshi/bin:$PATH PYTHONUNBUFFERED=1 YANSHI_HOST=0.0.0.0
USER 10001
# It holds yanshi.toml and the data folder. Nothing else is written to but /tmp.
WORKDIR /data
EXPOSE 8520
CMD ["yanshi", "up"]
