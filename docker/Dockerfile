# From the project's root:
#   docker build -f docker/Dockerfile --target cpu -t pyramid-ner:cpu .
#   docker build -f docker/Dockerfile --target cuda -t pyramid-ner:cuda .
FROM python:3.11-slim-bookworm AS base
# A lone container runs its own Redis.
RUN apt-get update \
    && apt-get install -y --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 pyramid \
    && install -d -o pyramid -g pyramid -m 700 /data
ENV PATH=/opt/venv/bin:$PATH \
    PYRAMID_HOST=0.0.0.0 \
    PYRAMID_DATA_DIR=/data \
    HF_HOME=/data/huggingface \
    FLAIR_CACHE_ROOT=/data/flair
VOLUME /data
WORKDIR /home/pyramid
EXPOSE 9090
HEALTHCHECK --interval=15s --start-period=60s CMD ["python", "/opt/healthcheck.py"]
COPY docker/healthcheck.py /opt/
ENTRYPOINT ["pyramid-ner"]
CMD ["serve"]

FROM base AS cpu
# PyTorch's CPU build is gigabytes smaller. It comes from PyTorch's own index, or from a mirror of it at this address.
ARG TORCH_INDEX=
RUN --mount=target=/source /source/docker/install /source /opt/venv cpu "$TORCH_INDEX"
USER 10001

# PyTorch's usual build brings the CUDA libraries, and the NVIDIA container toolkit the driver.
FROM base AS cuda
# The image has no compiler, so PyTorch must not build kernels as it runs.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    TORCH_DISABLE_NATIVE_JIT=1
RUN --mount=target=/source /source/docker/install /source /opt/venv cuda
USER 10001
