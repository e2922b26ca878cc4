# Stands in for CMake's own module, which would have to run the other system's Python.
set(Python_VERSION $ENV{TARGET_PYTHON_VERSION})
set(Python_INTERPRETER_ID Python)
set(prefix $ENV{TARGET_PYTHON})

add_library(Python::Interpreter INTERFACE IMPORTED)  # nanobind only asks whether it exists
add_library(Python::Module INTERFACE IMPORTED)
add_library(Python::SABIModule INTERFACE IMPORTED)

if(WIN32)
  string(REPLACE . "" digits ${Python_VERSION})
  set(Python_INCLUDE_DIRS ${prefix}/include)
  target_link_libraries(Python::Module INTERFACE ${prefix}/libs/python${digits}.lib)
  target_link_libraries(Python::SABIModule INTERFACE ${prefix}/libs/python3.lib)
  set(NB_SUFFIX .pyd)
  set(NB_SUFFIX_S .pyd)
else()
  set(Python_INCLUDE_DIRS ${prefix}/include/python${Python_VERSION})
  set(NB_SUFFIX .so)
  set(NB_SUFFIX_S .abi3.so)
endif()
unset(SKBUILD_SOABI CACHE)  # this machine's

if(APPLE)
  # Zig's linker cannot read nanobind's list of the symbols that Python will provide.
  set(CMAKE_CXX_CREATE_SHARED_MODULE
    "<CMAKE_CXX_COMPILER> -O3 -s -shared -undefined dynamic_lookup -Wl,-dead_strip -o <TARGET> <OBJECTS> <LINK_LIBRARIES>")
endif()
