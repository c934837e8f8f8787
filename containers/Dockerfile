# All three images, and the source of the Apptainer ones. `make image` builds them.
#   FLAVOUR  cpu, train (which adds PyTorch) or cuda. CUDA's libraries come as wheels, so a host needs only its driver.
#   BUILDER  an image with micromamba. Nothing of it, such as a site's certificates, reaches the result.
#   BASE     any glibc Linux with bash.
ARG BUILDER=mambaorg/micromamba:2-debian12-slim
ARG BASE=debian:bookworm-slim

FROM ${BUILDER} AS build
ARG FLAVOUR=cpu
USER root
WORKDIR /source
ENV PATH=/opt/armscan/bin:$PATH UV_PYTHON=/opt/armscan/bin/python UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1

COPY containers/conda-${FLAVOUR}.lock conda.lock
RUN micromamba create --yes --quiet --prefix /opt/armscan --override-channels --channel conda-forge --file conda.lock \
    && micromamba create --yes --quiet --prefix /opt/uv --override-channels --channel conda-forge uv \
    && micromamba clean --yes --quiet --all --force-pkgs-dirs \
    && cd /opt/armscan \
    && rm -rf include man share/doc share/man lib/python3.*/site-packages/torch/include lib/python3.*/site-packages/torch/test \
    && find . -name '*.a' -delete

COPY pyproject.toml constraints.txt ./
RUN if [ "$FLAVOUR" = cuda ]; then extras="--extra gpu --extra train"; else extras="--extra cpu"; fi \
    && mkdir -p python/armscan && echo '__version__ = "0"' > python/armscan/__init__.py && touch README.md LICENSE \
    && /opt/uv/bin/uv pip install --requirement pyproject.toml $extras --group image --constraint constraints.txt \
    && find /opt/armscan/lib -type d \( -name tests -o -path '*/awscli/examples' -o -path '*/onnx/backend/test' \) -prune -exec rm -rf {} +

COPY README.md LICENSE ./
COPY python python
COPY containers/launcher.py launcher.py
# The demo run tests the image, and leaves compiled kernels for the launcher to hand out.
RUN /opt/uv/bin/uv pip install --no-deps . \
    && install -m 755 launcher.py /opt/armscan/bin/armscan \
    && export ARMSCAN_CACHE=/opt/armscan/cache \
    && armscan demo \
    && armscan run demo/cohort.vcf.gz --samples demo/samples.tsv --genes demo/genes.gff3 --device cpu \
    && chmod -R a+rX /opt/armscan/cache

FROM ${BASE}
COPY --from=build /opt/armscan /opt/armscan
# Google's Kubernetes mounts the GPU's driver in /usr/local/nvidia.
ENV PATH=/opt/armscan/bin:$PATH LD_LIBRARY_PATH=/usr/local/nvidia/lib64 LANG=C.UTF-8
LABEL org.opencontainers.image.title=armscan org.opencontainers.image.licenses=GPL-3.0-or-later
CMD ["armscan", "--help"]
