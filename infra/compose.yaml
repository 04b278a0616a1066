# PostgreSQL, MLflow, a Ray head, GPU workers and the recommender on one host.
# docs/clusters.md says how to start it. The three secrets come from the environment.
name: corefsweep

# Only `mlflow` builds the image: services that build one tag at once can fail.
x-corefsweep: &corefsweep
  image: corefsweep
  pull_policy: never
  init: true
  restart: unless-stopped

x-ray-token: &ray-token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set RAY_AUTH_TOKEN to a random string}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a random string}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 5s
      retries: 30

  mlflow:
    <<: *corefsweep
    build:
      context: ..
      dockerfile: infra/Dockerfile
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --workers=2
      - --artifacts-destination=/data/artifacts
      - --allowed-hosts=mlflow:5000,localhost:5000,127.0.0.1:5000
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://mlflow@postgres/mlflow
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a random string}
    ports: ["127.0.0.1:5000:5000"]
    volumes: ["artifacts:/data"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:5000/health"]
      interval: 5s
      retries: 60

  # It runs the drivers and no trials. Its volume holds results that MLflow has not yet taken.
  ray-head:
    <<: *corefsweep
    hostname: ray-head
    command: [ray, start, --head, --block, --num-cpus=0, --dashboard-host=0.0.0.0]
    environment:
      <<: *ray-token
      MLFLOW_TRACKING_URI: http://mlflow:5000
      COREFSWEEP_MLFLOW_UI: http://127.0.0.1:5000
    ports: ["127.0.0.1:8265:8265"]
    shm_size: 4gb
    volumes: ["head:/data"]
    depends_on:
      mlflow: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:8265/api/gcs_healthz"]
      interval: 5s
      retries: 60

  # One container takes all the host's GPUs, and Ray deals them out. docs/gpus.md names the
  # driver and the cards that it needs.
  ray-worker:
    <<: *corefsweep
    command: [ray, start, --block, "--address=ray-head:6379"]
    environment: *ray-token
    shm_size: 8gb
    volumes: ["worker:/data"]
    depends_on:
      ray-head: {condition: service_healthy}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  recommender:
    <<: *corefsweep
    command: [corefsweep, serve, --host=0.0.0.0]
    environment:
      COREFSWEEP_API_TOKEN: ${COREFSWEEP_API_TOKEN:?set COREFSWEEP_API_TOKEN to a random string}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["recommender:/data"]

volumes:
  artifacts:
  database:
  head:
  recommender:
  worker:
