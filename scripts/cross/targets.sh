# What scripts/wheels and scripts/test-wheel share: the targets, and the tools and Pythons that they fetch.
TARGETS="windows-x86_64 linux-x86_64 linux-arm64 macos-arm64 macos-x86_64"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/quantize
tools=$cache/tools/bin

fail() { echo "quantize: $1" >&2; exit 1; }

# Set a target's names: CMake's system, Zig's triple, conda's and uv's platforms, and the wheel's tag.
describe() {
    case $1 in
    windows-x86_64) set -- Windows x86_64-windows-gnu win-64 windows win_amd64 ;;
    linux-x86_64) set -- Linux x86_64-linux-gnu.2.28 linux-64 x86_64-manylinux_2_28 manylinux_2_28_x86_64 ;;
    linux-arm64) set -- Linux aarch64-linux-gnu.2.28 linux-aarch64 aarch64-manylinux_2_28 manylinux_2_28_aarch64 ;;
    macos-arm64) set -- Darwin aarch64-macos.13.0 osx-arm64 aarch64-apple-darwin macosx_13_0_arm64 ;;
    macos-x86_64) set -- Darwin x86_64-macos.13.0 osx-64 x86_64-apple-darwin macosx_13_0_x86_64 ;;
    *) fail "no target is called '$1'; there are $TARGETS." ;;
    esac
    system=$1 triple=$2 platform=$3 resolver=$4 tag=$5
}

fetch_tools() {
    [ -x "$tools/pip" ] || python3 -m venv "$cache/tools"
    "$tools/pip" install --quiet --requirement scripts/cross/tools.txt
}

# Set `prefix` to a Python of the given version for the target last described.
fetch_python() {
    prefix=$cache/python/$platform-$1
    [ -e "$prefix/.complete" ] && return
    command -v micromamba >/dev/null || fail "micromamba is needed, to fetch each system's Python."
    rm -rf "$prefix"
    CONDA_OVERRIDE_GLIBC=2.28 CONDA_OVERRIDE_OSX=13.0 micromamba create --quiet --yes --no-pyc \
        --prefix "$prefix" --platform "$platform" --channel conda-forge "python=$1"
    touch "$prefix/.complete"
}
