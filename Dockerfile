# Any Debian-like base with micromamba on its PATH will do.
ARG BASE=mambaorg/micromamba:2.0.5
FROM ${BASE}

USER root
ENV PATH=/opt/pyspot/bin:$PATH
COPY environment.yml /source/
RUN micromamba create --yes --quiet --override-channels --channel conda-forge --root-prefix /tmp/mamba \
      --prefix /opt/pyspot --file /source/environment.yml \
    && rm -rf /tmp/mamba
COPY r_scripts /source/r_scripts
RUN Rscript /source/r_scripts/install.R /opt/pyspot/lib/R/library LMERConvenienceFunctions=3.2
COPY pyproject.toml README.md /source/
COPY pyspot /source/pyspot
RUN python -m pip install --no-index --no-deps --no-build-isolation --root-user-action=ignore /source \
    && rm -rf /source \
    && install -d -m 777 /data

# HOME must be writable for whichever user is given with --user.
ENV HOME=/tmp LANG=C.UTF-8
USER 1000:1000
WORKDIR /data
# In a folder that belongs to another user, files are left writable so that its owner can edit them.
ENTRYPOINT ["/bin/sh", "-c", "[ -O . ] || umask 000; exec pyspot \"$@\"", "pyspot"]
CMD ["reproduce"]
