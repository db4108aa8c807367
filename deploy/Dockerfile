# Built from the repository's root, as compose.yaml does.
FROM python:3.11-slim-bookworm

# Taichi links to this even when it draws nothing.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libx11-6 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /source
COPY constraints.txt ./
# PyPI's build of torch would bring several GB of CUDA libraries.
RUN pip install --no-cache-dir --no-deps --constraint constraints.txt \
    --index-url https://download.pytorch.org/whl/cpu torch
COPY pyproject.toml README.md LICENSE manage.py ./
COPY mlpie mlpie
COPY simulator simulator
COPY survey survey
COPY templates templates
COPY static static
RUN pip install --no-cache-dir --constraint constraints.txt .

RUN useradd --uid 1000 --create-home mlpie \
    && install --directory --owner mlpie --mode 700 /data /cache
ENV MLPIE_HOME=/data XDG_CACHE_HOME=/cache PYTHONUNBUFFERED=1
USER mlpie
WORKDIR /data
# Standard output holds the owner's sign-in link, which must stay out of the container's log.
CMD ["sh", "-c", "exec mlpie serve --host 0.0.0.0 --port 8000 --workers 0 --no-browser >/dev/null"]
