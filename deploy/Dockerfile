# One image for the server, its workers and its jobs. From the root of the checkout:
#
#   docker build -f deploy/Dockerfile -t REGISTRY/joust:0.1.0 .

FROM debian:bookworm-slim AS base
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends curl
# The CUDA build would not start in the pods that have no GPU, as it needs the driver's library.
ENV JOUST_CACHE=/opt/joust JOUST_LLAMA_BUILD=vulkan
WORKDIR /source
COPY . .
RUN DESTDIR=/staged ./run install /usr/local
# The programs find their libraries by the environment's path, so it stays where it is.
RUN rm -rf /opt/joust/ccache /opt/joust/mamba /opt/joust/micromamba-* \
           /opt/joust/env-*/include /opt/joust/env-*/libexec /opt/joust/env-*/*-conda-linux-gnu

FROM base
# NVIDIA's runtime mounts its Vulkan driver only for graphics, and that driver loads these libraries.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
RUN apt-get update \
 && apt-get install -y --no-install-recommends libegl1 libxext6 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/joust /opt/joust
COPY --from=build /staged/usr/local /usr/local
RUN useradd --uid 65532 --home-dir /data --create-home joust
USER 65532
ENV JOUST_DATA=/data/joust JOUST_LISTEN=0.0.0.0:8700
EXPOSE 8700
CMD ["joust", "serve"]
