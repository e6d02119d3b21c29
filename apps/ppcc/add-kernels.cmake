# perfport_add_kernels(TARGET file.c... [LINK more.c...]
#                      [FUNCTIONS name...] [PREFIX text] [TARGETS plugin:arch...]
#                      [FP exact|fused|reorder] [DEFINES NAME[=VALUE]...]
#                      [INCLUDE_DIRECTORIES folder...])
#
# Checks each file when TARGET is built, embeds it as a bundle, and links perfport. For heat.c,
# the target's sources can include "heat.pp.h", which declares heat_load and the file's functions.
# For heat.stencil, the function is heat_run.
# PREFIX goes before all three. Each file is a module of its own; those after LINK join it.
cmake_policy(VERSION 3.20...3.25)

function(perfport_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG
    "" "FP;PREFIX" "LINK;FUNCTIONS;TARGETS;DEFINES;INCLUDE_DIRECTORIES")
  set(files "${ARG_UNPARSED_ARGUMENTS}")
  list(LENGTH files file_count)
  if(NOT TARGET "${target}" OR file_count EQUAL 0)
    message(FATAL_ERROR "perfport_add_kernels needs an existing target, then its kernel files")
  endif()
  if((DEFINED ARG_FUNCTIONS OR DEFINED ARG_LINK) AND file_count GREATER 1)
    message(FATAL_ERROR
      "FUNCTIONS and LINK describe one module: call perfport_add_kernels once for each")
  endif()
  if(NOT TARGET perfport::ppcc OR NOT TARGET perfport::compiler)
    message(FATAL_ERROR "perfport_add_kernels needs perfport's tools and compiler: install them")
  endif()
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "Call perfport_add_kernels in the folder that adds ${target}: ${home}")
  endif()

  if(CMAKE_C_COMPILER_LOADED)
    set(extension c)
  elseif(CMAKE_CXX_COMPILER_LOADED)
    set(extension cpp)
  else()
    message(FATAL_ERROR "perfport_add_kernels needs C or CXX among the project's LANGUAGES")
  endif()

  set(linked "")
  foreach(file IN LISTS ARG_LINK)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND linked "${file}")
  endforeach()

  set(options "")
  foreach(option IN ITEMS FP PREFIX)
    if(DEFINED ARG_${option})
      string(TOLOWER ${option} name)
      list(APPEND options "--${name}=${ARG_${option}}")
    endif()
  endforeach()
  foreach(define IN LISTS ARG_DEFINES)
    list(APPEND options -D "${define}")
  endforeach()
  foreach(include_dir IN LISTS ARG_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH include_dir NORMALIZE)
    list(APPEND options -I "${include_dir}")
  endforeach()
  set(tools perfport::ppcc perfport::compiler)
  foreach(ahead IN LISTS ARG_TARGETS)
    list(APPEND options "--target=${ahead}")
    # Where perfport is a subproject, the plugin has yet to be built.
    string(REGEX REPLACE ":.*" "" plugin "${ahead}")
    if(TARGET "pp-plugin-${plugin}")
      list(APPEND tools pp-plugin-${plugin})
    endif()
  endforeach()

  set(folder "${target}-kernels")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  foreach(file IN LISTS files)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file STEM LAST_ONLY stem)
    set(stem "${ARG_PREFIX}${stem}")
    get_property(stems TARGET ${target} PROPERTY PERFPORT_KERNELS)
    if(stem IN_LIST stems)
      message(FATAL_ERROR "${target} already has a ${stem}.pp.h: add ${file} with a PREFIX")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY PERFPORT_KERNELS "${stem}")

    # The header is a by-product: it keeps its time unless a signature changes.
    set(base "${folder}/${stem}.pp")
    set(here "${CMAKE_CURRENT_BINARY_DIR}")
    add_custom_command(
      OUTPUT "${here}/${base}.${extension}"
      BYPRODUCTS "${here}/${base}.h"
      COMMAND perfport::ppcc "${file}" ${linked} ${ARG_FUNCTIONS} ${options} --header "-o${base}.h"
              "--embed=${base}.${extension}" "--depfile=${base}.d"
      DEPENDS "${file}" ${linked} ${tools}
      DEPFILE "${here}/${base}.d"
      COMMENT "Embedding kernels ${stem}"
      VERBATIM)
    target_sources(${target} PRIVATE "${here}/${base}.${extension}")
  endforeach()

  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  # target_link_libraries would forbid the project its other signature.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES perfport::compiler perfport::core)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
      $<LINK_ONLY:perfport::compiler> $<LINK_ONLY:perfport::core>)
  endif()
endfunction()
