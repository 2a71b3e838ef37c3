# rfbridge with its engine installed, so that it runs without a network. docs/engine.md gives the commands.
# Build it for linux/amd64: randomForestSRC has no Arm build.
FROM python:3.12-slim

# Any user id can run it: the engine is only read, and other caches go to /tmp.
ENV RFBRIDGE_CACHE=/opt/rfbridge MPLCONFIGDIR=/tmp/matplotlib
ARG RFBRIDGE_CHANNEL
COPY pyproject.toml README.md LICENSE /src/
COPY r /src/r
COPY rfbridge /src/rfbridge
RUN pip install --no-cache-dir "/src[anndata,dask,excel,gsea,sklearn]" \
    && rfbridge doctor \
    && chmod -R a+rX /opt/rfbridge \
    && rm -rf /src /tmp/matplotlib

WORKDIR /data
ENTRYPOINT ["rfbridge"]
