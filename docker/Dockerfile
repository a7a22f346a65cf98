# An image of the service that includes ONNX Runtime, so that it starts offline. Build from the repository root:
#
#   docker build -f docker/Dockerfile -t skycensus .
#   docker build -f docker/Dockerfile -t skycensus:cuda --build-arg DEVICE=cuda \
#       --build-arg BASE=nvidia/cuda:13.0.2-cudnn-runtime-ubuntu24.04 .

ARG DEVICE=cpu
ARG BUILDER=rust:1.100-bookworm
ARG BASE=debian:bookworm-slim

FROM ${BUILDER} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
WORKDIR /source
COPY . .
RUN cargo build --release --locked && install -D target/release/skycensus /opt/skycensus/skycensus
RUN python3 docker/licences.py skycensus > /opt/skycensus/LIBRARIES.txt && cp LICENSE /opt/skycensus
# The binary downloads the CUDA build of ONNX Runtime only if nvidia-smi succeeds. The builder has no GPU, so stub it.
ARG DEVICE
RUN if [ "$DEVICE" = cuda ]; then ln -s /bin/true /usr/local/bin/nvidia-smi; fi
# Running one estimate downloads and verifies ONNX Runtime, stores it next to the binary, and tests that it loads.
RUN SKYCENSUS_CACHE_DIR=/opt/skycensus /opt/skycensus/skycensus estimate --district 01 > /dev/null

FROM ${BASE}
# A new volume inherits its owner from /store.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 /store
COPY --from=build /opt/skycensus /opt/skycensus
ENV PATH=/opt/skycensus:$PATH
# With DEVICE=cuda, a missing GPU is a startup error. `auto` would fall back to the slower CPU.
ARG DEVICE
ENV SKYCENSUS_DEVICE=$DEVICE
# A published port does not reach the container's loopback interface. Binding 0.0.0.0 requires API keys or --public.
ENV SKYCENSUS_HOST=0.0.0.0 SKYCENSUS_PORT=8080
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["skycensus"]
CMD ["serve"]
