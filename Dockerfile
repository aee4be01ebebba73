FROM python:3.12-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY earlyrisk earlyrisk
COPY models models
COPY state state
COPY stream stream
COPY starter/written starter/written
RUN python -m venv --without-pip /opt/earlyrisk \
 && python -m pip --python /opt/earlyrisk/bin/python install --no-cache-dir --constraint constraints.txt .

FROM python:3.12-slim
COPY --from=build /opt/earlyrisk /opt/earlyrisk
# Compiled for the CPU that builds the image. On another kind, the first start compiles its own.
RUN NUMBA_CACHE_DIR=/opt/earlyrisk/kernels /opt/earlyrisk/bin/python -c \
    "from earlyrisk.models.bundle import load_model; from earlyrisk.stream.worker.warm_up import warm_up; warm_up(load_model())"
# The first start copies the kernels to /cache. `serve` also writes to /data.
RUN install -d -o 10001 -g 10001 /cache /data
# An image holds one model, so that changing the model is changing the tag.
ARG MODEL=models/starter.model
COPY --chown=10001:10001 ${MODEL} /opt/earlyrisk.model
ENV PATH=/opt/earlyrisk/bin:$PATH \
    NUMBA_CACHE_DIR=/cache \
    EARLYRISK_MODEL=/opt/earlyrisk.model \
    EARLYRISK_METRICS=0.0.0.0:9464 \
    EARLYRISK_LISTEN=0.0.0.0:8080
USER 10001:10001
EXPOSE 8080 9464
ENTRYPOINT ["earlyrisk"]
CMD ["worker"]
