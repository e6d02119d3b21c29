# The vendor libraries of plugin_algorithms.h. Each goes with its plugin, and needs it to be built.
set(vendor_root ${CMAKE_CURRENT_SOURCE_DIR})

add_library(pp-vendor-common OBJECT common/blas.cpp common/library.cpp common/shared_object.cpp)
target_include_directories(pp-vendor-common PUBLIC ${vendor_root})
target_link_libraries(pp-vendor-common PUBLIC perfport::abi ${CMAKE_DL_LIBS})

add_custom_target(vendor-libraries)

# add_vendor_library(PLUGIN NAME SOURCE...) adds the target pp-vendor-NAME.
function(add_vendor_library plugin name)
  set(target pp-vendor-${name})
  set(folder perfport/algorithms/${plugin})
  set(exports ${vendor_root}/common/exports.map)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE pp-vendor-common)
  target_link_options(${target} PRIVATE
    -Wl,--version-script=${exports} LINKER:-z,nodelete LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}
    LINK_DEPENDS ${exports}
    INSTALL_RPATH "$ORIGIN/../../..")
  install(TARGETS ${target} LIBRARY DESTINATION lib/${folder} COMPONENT plugin-${plugin})
  add_dependencies(vendor-libraries ${target})
  message(STATUS "Vendor library ${name}: enabled")
endfunction()

foreach(plugin cuda opencl tbb)
  if(TARGET pp-plugin-${plugin})
    add_subdirectory(${plugin})
  endif()
endforeach()
