# The Debian package. scripts/pack sets the variables, and runs nfpm in a folder
# where it has gathered these files.
name: clkit
version: ${DEB_VERSION}
version_schema: none
arch: ${DEB_ARCHITECTURE}
maintainer: ${DEB_MAINTAINER}
section: graphics
priority: optional
description: |-
  image filters, array kernels and terrain on any OpenCL device
  clkit compiles a chain of image filters into a few fused OpenCL kernels, and
  runs them on a GPU or a CPU. It also sorts, scans and multiplies arrays, makes
  fractal terrain, and runs and times kernels of your own. Where there is no
  OpenCL driver, it filters and computes in plain Go.
depends: [libc6]
# The loader and a driver are not required, since plain Go can do the work.
recommends:
  - ocl-icd-libopencl1 | libopencl1
  - pocl-opencl-icd | opencl-icd
  # These are opened only to write WebP, and to read HEIC and AVIF.
  - libwebp7
  - libheif1
suggests: [oclgrind]
contents:
  - {src: clkit, dst: /usr/bin/clkit}
  - {src: clkit.1.gz, dst: /usr/share/man/man1/clkit.1.gz}
  - {src: clkit.bash, dst: /usr/share/bash-completion/completions/clkit}
  - {src: clkit.zsh, dst: /usr/share/zsh/vendor-completions/_clkit}
  - {src: clkit.fish, dst: /usr/share/fish/vendor_completions.d/clkit.fish}
  # Not "type: tree", which would keep the dates that the files have on disk.
  - {src: doc/, dst: /usr/share/doc/clkit}
