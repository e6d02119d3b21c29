# perfport_add_plugin(NAME SOURCES file... [LIBRARIES library...] [OUTPUT_DIRECTORY folder])
#
# Adds the target pp-plugin-NAME, which builds lib/perfport/plugins/NAME.so and installs it there as
# the component plugin-NAME. With OUTPUT_DIRECTORY it is built in that folder, and not installed.
# C++ sources get the classes of <perfport/sdk/backend.hpp>; plain C needs no C++ compiler.
function(perfport_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "OUTPUT_DIRECTORY" "SOURCES;LIBRARIES")
  if(NOT ARG_SOURCES OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: perfport_add_plugin(NAME SOURCES file... "
                        "[LIBRARIES library...] [OUTPUT_DIRECTORY folder])")
  endif()
  set(target pp-plugin-${name})
  add_library(${target} MODULE ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE perfport::abi ${ARG_LIBRARIES})
  list(FILTER ARG_SOURCES EXCLUDE REGEX "\\.[ch]$")
  if(ARG_SOURCES)
    _perfport_add_plugin_base()
    target_link_libraries(${target} PRIVATE perfport::plugin-sdk)
  endif()

  set(folder ${ARG_OUTPUT_DIRECTORY})
  if(NOT folder)
    if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
      set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
    endif()
    set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/perfport/plugins)
    install(TARGETS ${target} LIBRARY DESTINATION lib/perfport/plugins COMPONENT plugin-${name})
    message(STATUS "Plugin ${name}: enabled")
  endif()

  cmake_path(SET exports NORMALIZE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../sdk/exports.map)
  # Drivers leave threads behind, so unloading a plugin is never safe.
  target_link_options(${target} PRIVATE -Wl,--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${folder}
    LINK_DEPENDS ${exports}
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    INSTALL_RPATH "$ORIGIN/../.."
    INSTALL_RPATH_USE_LINK_PATH ON
    BUILD_WITH_INSTALL_RPATH ON) # A build RPATH would be padded with the current directory.
endfunction()

# The C++ base is installed as source, so that it is compiled by the plugin's own compiler.
function(_perfport_add_plugin_base)
  if(TARGET perfport::plugin-sdk)
    return()
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "A plugin with C++ sources needs CXX among its project's LANGUAGES")
  endif()
  cmake_path(SET sdk NORMALIZE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../sdk)
  aux_source_directory(${sdk} sources)
  add_library(pp-plugin-sdk STATIC ${sources})
  add_library(perfport::plugin-sdk ALIAS pp-plugin-sdk)
  target_compile_features(pp-plugin-sdk PUBLIC cxx_std_20)
  target_link_libraries(pp-plugin-sdk PUBLIC perfport::abi)
  set_target_properties(pp-plugin-sdk PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden)
endfunction()
