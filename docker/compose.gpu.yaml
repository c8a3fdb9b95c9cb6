# Gives the backend and the workers an NVIDIA GPU: docker compose -f compose.yaml -f compose.gpu.yaml up
x-gpu: &gpu
  build:
    target: cuda
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu]

services:
  backend:
    <<: *gpu
    image: pyramid-ner-backend:cuda
  worker:
    <<: *gpu
    image: pyramid-ner-worker:cuda
  long-worker:
    <<: *gpu
    image: pyramid-ner-long-worker:cuda
  download-worker:
    <<: *gpu
    image: pyramid-ner-download-worker:cuda
