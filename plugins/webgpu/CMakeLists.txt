cmake_minimum_required(VERSION 3.25)
project(perfport-webgpu LANGUAGES CXX)

if(NOT COMMAND perfport_add_plugin)
  find_package(perfport REQUIRED)
endif()

set(PP_WGPU_DIR "" CACHE PATH "A folder with wgpu-native 27, in include/ and lib/")
if(NOT "$ENV{PP_WGPU_DIR}" STREQUAL "")
  set(PP_WGPU_DIR "$ENV{PP_WGPU_DIR}" CACHE PATH "A folder with wgpu-native 27" FORCE)
endif()
if(NOT PP_WGPU_DIR)
  message(STATUS "Plugin webgpu: left out, since PP_WGPU_DIR is not set (install micromamba and "
                 "use ./dev, or set it to an unpacked release of wgpu-native 27)")
  return()
endif()

find_path(wgpu_headers wgpu.h PATHS ${PP_WGPU_DIR} PATH_SUFFIXES include include/webgpu
  NO_DEFAULT_PATH NO_CACHE)
set(wgpu_library ${PP_WGPU_DIR}/lib/libwgpu_native.so)
if(NOT EXISTS "${wgpu_headers}/webgpu.h" OR NOT EXISTS ${wgpu_library})
  message(FATAL_ERROR "PP_WGPU_DIR is '${PP_WGPU_DIR}', which must be an absolute path that holds "
                      "lib/libwgpu_native.so, and wgpu.h and webgpu.h in include or include/webgpu")
endif()
find_path(PP_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h DOC "The folder that holds vulkan/")
if(NOT PP_VULKAN_INCLUDE_DIR)
  message(STATUS "Plugin webgpu: left out, since Vulkan's headers were not found "
                 "(install libvulkan-dev)")
  return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS bytes.wgsl)
file(READ bytes.wgsl text)
file(CONFIGURE OUTPUT bytes.inc CONTENT "R\"wgsl(@text@)wgsl\"" @ONLY)

perfport_add_plugin(webgpu
  SOURCES command.cpp device.cpp discovery.cpp driver.cpp event.cpp gpu.cpp module.cpp plugin.cpp
          source.cpp transfers.cpp vulkan.cpp wrapper.cpp
  LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(pp-plugin-webgpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(pp-plugin-webgpu SYSTEM PRIVATE ${wgpu_headers} ${PP_VULKAN_INCLUDE_DIR})

# The plugin carries its own copy, one folder up. That also keeps whatever else PP_WGPU_DIR holds,
# such as conda's libstdc++, off the loader's path.
get_target_property(plugins pp-plugin-webgpu LIBRARY_OUTPUT_DIRECTORY)
cmake_path(GET plugins PARENT_PATH private)
configure_file(${wgpu_library} ${private}/libwgpu_native.so COPYONLY)
target_link_directories(pp-plugin-webgpu PRIVATE ${private})
target_link_libraries(pp-plugin-webgpu PRIVATE wgpu_native)
set_target_properties(pp-plugin-webgpu PROPERTIES INSTALL_RPATH "$ORIGIN/..")
install(FILES ${private}/libwgpu_native.so DESTINATION lib/perfport COMPONENT plugin-webgpu)
