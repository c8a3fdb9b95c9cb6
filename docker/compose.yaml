# Label Studio with the backend, three workers, Redis and PostgreSQL. The secrets come from .env: see docs/deployment.md.
name: pyramid-ner

x-pyramid: &pyramid
  build:
    context: ..
    dockerfile: docker/Dockerfile
    target: cpu
    args:
      - TORCH_INDEX
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    PYRAMID_DATABASE_URL: postgresql://pyramid@postgres/pyramid
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    PYRAMID_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis:6379/0
    PYRAMID_LABEL_STUDIO_PUBLIC_URL: http://localhost:8080
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:?set it in docker/.env}
    BASIC_AUTH_USER: pyramid
    BASIC_AUTH_PASS: ${BASIC_AUTH_PASS:?set it in docker/.env}
    OPENAI_BASE_URL:  # these two are passed on if they are set, for `start-from --llm`
    OPENAI_API_KEY:
  volumes:
    - pyramid:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    ports:
      - 127.0.0.1:8080:8080
    environment:
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_USERNAME:?set it in docker/.env}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?set it in docker/.env}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_API_KEY:?set it in docker/.env}
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"  # or that token is refused
      LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK: "true"
      # Both, or it cannot call a private address, or silently makes no webhook.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
    volumes:
      - label-studio:/label-studio/data

  backend:
    <<: *pyramid
    image: pyramid-ner-backend:cpu  # the GPU build has another name, or switching would keep the old image
    command: [serve, --workers, "0"]
    ports:
      - 127.0.0.1:9090:9090
    networks:
      default:
        aliases:
          - backend.internal  # Label Studio makes no webhook for a host without a dot

  worker:
    <<: *pyramid
    image: pyramid-ner-worker:cpu
    command: [worker, --jobs, "sync,train,rank,fill"]
    healthcheck:
      disable: true  # it has no port; the lead's pages and /metrics show whether it is alive

  long-worker:
    <<: *pyramid
    image: pyramid-ner-long-worker:cpu
    command: [worker, --jobs, "review,ask,refine"]
    cpu_shares: 16  # where others have 1024, as a process's own priority counts only inside its container
    healthcheck:
      disable: true

  download-worker:
    <<: *pyramid
    image: pyramid-ner-download-worker:cpu
    command: [worker, --jobs, deliver]
    cpu_shares: 16
    healthcheck:
      disable: true

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in docker/.env}"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: pyramid
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pyramid]
      interval: 5s
      retries: 12
    volumes:
      - postgres:/var/lib/postgresql/data

volumes:
  label-studio:
  postgres:
  pyramid:
