# From the top of the repository: docker build -f docker/Dockerfile -t gazestream .
FROM python:3.11-slim AS base
# Code for a generic CPU, so that what the build compiles is valid wherever the image runs.
ENV PATH=/opt/gazestream/bin:$PATH \
    NUMBA_CPU_NAME=generic \
    NUMBA_CACHE_DIR=/var/cache/gazestream \
    GAZESTREAM_TEACH_FOLDER=/var/lib/gazestream

FROM base AS build
# Such as "cluster".
ARG EXTRAS=""
# Lists of packages to leave out: "training-and-plots", "recordings", or both with a space between.
ARG WITHOUT=""
WORKDIR /src
COPY pyproject.toml requirements.lock README.md LICENSE docker/*.txt ./
COPY service service
COPY models models
COPY config config
# The lock holds the tools for development too, so it only fixes the versions.
RUN python -m venv --without-pip /opt/gazestream \
    && pip --python /opt/gazestream/bin/python install --no-cache-dir \
        --constraint requirements.lock ".${EXTRAS:+[$EXTRAS]}" \
    && for list in $WITHOUT; do pip --python /opt/gazestream/bin/python uninstall --yes \
        --requirement "$list.txt" || exit 1; done \
    && find /opt/gazestream -type d -name tests -prune -exec rm -r {} +

FROM base
COPY --from=build /opt/gazestream /opt/gazestream
RUN useradd --uid 10001 --home-dir /var/lib/gazestream gazestream \
    && install -d -o gazestream /var/cache/gazestream /var/lib/gazestream
USER 10001
WORKDIR /var/lib/gazestream
RUN python -c "import gazestream as g; g.Engine(g.load_model()).warm_up()"

EXPOSE 1883 8750
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8750/healthz')"]
ENTRYPOINT ["gazestream"]
CMD ["serve"]
