# The Python package: in the build tree as python/perfport, and as what pyproject.toml installs.
if(SKBUILD)
  set(need REQUIRED)
else()
  set(need QUIET)
endif()
find_package(Python 3.10 ${need} COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3.1 ${need} CONFIG HINTS ${nanobind_folder})
endif()
if(NOT nanobind_FOUND)
  message(STATUS "Python: left out, since Python's headers or nanobind 3.1 were not found "
                 "(./dev test installs them)")
  return()
endif()
message(STATUS "Python: enabled for ${Python_EXECUTABLE}")

set(package ${PROJECT_BINARY_DIR}/python/perfport)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(pp-python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN perfport ${sources})
get_target_property(nanobind pp-python LINK_LIBRARIES)
target_compile_options(${nanobind} PRIVATE -w) # Third-party code.
target_link_libraries(pp-python PRIVATE pp-report pp-apps-handles perfport::compiler)
set_target_properties(pp-python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/lib
  PP_INTERPRETER ${Python_EXECUTABLE})

# The package is laid out as it is in the wheel, with links in place of copies.
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)
file(GLOB scripts CONFIGURE_DEPENDS perfport/*.py perfport/*.pyi perfport/py.typed)
foreach(script IN LISTS scripts)
  cmake_path(GET script FILENAME name)
  file(CREATE_LINK ${script} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS pp-python LIBRARY DESTINATION . COMPONENT python)
  install(CODE "set(nanobind_folder [[${nanobind_DIR}/..]])" COMPONENT python)
  install(SCRIPT third-party.cmake COMPONENT python)
endif()
