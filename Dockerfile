FROM python:3.11-slim AS build
RUN python -m venv /opt/hemacast
WORKDIR /source
COPY requirements.txt .
RUN /opt/hemacast/bin/pip install --no-cache-dir --require-hashes -r requirements.txt
COPY . .
RUN /opt/hemacast/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home hemacast \
    && install -d -m 0700 -o hemacast -g hemacast /data
COPY --from=build /opt/hemacast /opt/hemacast
# The installation is read-only, so numba keeps what it compiles in /tmp.
ENV PATH=/opt/hemacast/bin:$PATH \
    HEMACAST_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/tmp/numba \
    USER=hemacast
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["hemacast", "serve", "--host", "0.0.0.0"]
