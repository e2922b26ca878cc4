# The toolchain of scripts/wheels: Zig's Clang, which brings every system's C and C++ libraries.
set(CMAKE_SYSTEM_NAME $ENV{TARGET_SYSTEM})
set(CMAKE_CXX_COMPILER $ENV{ZIG} c++)
set(CMAKE_CXX_COMPILER_TARGET $ENV{TARGET_TRIPLE})
# To link a test program, Zig would first build its libraries a second time.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(CMAKE_INSTALL_NAME_TOOL /bin/false)  # CMake insists on one for macOS, but never runs it here
set(CMAKE_CXX_CREATE_STATIC_LIBRARY "$ENV{ZIG} ar rcs <TARGET> <OBJECTS>")
add_compile_options(-g0 "SHELL:-Xclang -O3")  # Zig would add debugging information, and stop at -O2
add_compile_options("SHELL:-include stdio.h")  # nanobind counts on Python.h for it, which the stable ABI omits
list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
