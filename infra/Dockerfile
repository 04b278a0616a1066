# One image for every service. From the repository's root:
#   docker build -f infra/Dockerfile -t corefsweep .
FROM python:3.11-slim-bookworm

# KubeRay's health probes call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 corefsweep \
    && install --directory --owner corefsweep /data

WORKDIR /app
COPY . .
# On Linux, pip's torch brings its own CUDA 13 libraries. The host supplies only the driver: 580 or
# later, with a Turing card or newer.
RUN pip install --no-cache-dir --constraint infra/constraints.txt --editable ".[postgres]"

USER 1000
# With this file in place, Ray does not probe the clouds' metadata services.
RUN echo "{}" > /home/corefsweep/ray_bootstrap_config.yaml
ENV COREFSWEEP_HOME=/data \
    HF_HOME=/data/huggingface \
    HF_HUB_DISABLE_TELEMETRY=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false \
    RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=disabled://

CMD ["corefsweep", "--help"]
