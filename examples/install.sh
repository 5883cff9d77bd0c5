# Installs what the examples and the tests need, on Debian or Ubuntu. The `run` scripts source it.

missing=()

# `want PACKAGE WHY TEST...` notes the package for `install_missing` unless the test succeeds.
want() {
    local package=$1 why=$2
    shift 2
    if ! "$@" >/dev/null 2>&1; then
        echo "Installing $package: $why." >&2
        missing+=("$package")
    fi
}

install_missing() {
    ((${#missing[@]})) || return 0
    local root=()
    ((EUID == 0)) || root=(sudo)
    if ! command -v apt-get >/dev/null || ! command -v "${root[0]:-apt-get}" >/dev/null; then
        echo "That needs apt-get, and root or sudo. Install ${missing[*]}, then run this again." >&2
        exit 1
    fi
    # One unreachable source need not stop the installation from the others.
    "${root[@]}" apt-get update -qq >&2 || true
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
    missing=()
}

has_loader() {
    PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -F libOpenCL.so.1
}

# Whether a loader would find a driver.
has_platform() {
    [[ -n ${OCL_ICD_FILENAMES:-} || -f ${OCL_ICD_VENDORS:-} ]] ||
        compgen -G "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}/*.icd"
}

has_libclang() {
    [[ -n ${LIBCLANG_PATH:-} ]] || compgen -G '/usr/lib/llvm-*/lib/libclang.so'
}

want_rust() {
    if ! command -v cargo >/dev/null; then
        echo "There is no cargo on the path. Install Rust first: https://rustup.rs" >&2
        exit 1
    fi
    want gcc "Rust links with it" command -v gcc
    want libc6-dev "Rust links against it" test -e /usr/include/stdio.h
}

want_opencl() {
    want ocl-icd-libopencl1 "it loads OpenCL drivers" has_loader
    want pocl-opencl-icd "no OpenCL platform was found, and this one runs on the CPU" has_platform
}

want_mpi() {
    want openmpi-bin "it starts the MPI examples" command -v mpirun
    want libopenmpi-dev "the MPI examples link against it" mpicc --showme:version
    want libclang-dev "the mpi crate generates its bindings with it" has_libclang
}
