FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends \
    libjansson-dev libvulkan-dev ninja-build pkgconf spirv-headers zip
COPY . $SRC/assay
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/assay
